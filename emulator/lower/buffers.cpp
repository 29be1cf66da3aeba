// Accesses through buffer resources, and loads straight to LDS.
#include "emulator/lower/access_checks.h"

#include <llvm/ADT/StringSwitch.h>

namespace wavejit::emulator {
namespace {

using llvm::Value;
using Rmw = llvm::AtomicRMWInst;
namespace id = llvm::Intrinsic;

/// The fields of a buffer resource. All but `base` and `flags` are 64 bits wide.
struct Resource {
  Value* base;
  Value* stride;  // with the swizzle controls in bits 14 and 15
  Value* records;
  Value* flags;
};

Resource decode(Lowering& lowering, Value* resource) {
  llvm::IRBuilder<>& builder = lowering.builder;
  if (auto* made = llvm::dyn_cast<llvm::IntrinsicInst>(resource);
      made && made->getIntrinsicID() == id::amdgcn_make_buffer_rsrc)
    return {made->getArgOperand(0), lowering.to_bits(made->getArgOperand(1), 64),
            builder.CreateAnd(made->getArgOperand(2), UINT32_MAX), made->getArgOperand(3)};
  Value* bits = lowering.to_bits(resource, 128);
  const auto field = [&](unsigned first, unsigned width) {
    return builder.CreateAnd(lowering.to_bits(builder.CreateLShr(bits, first), 64),
                             llvm::maskTrailingOnes<std::uint64_t>(width));
  };
  return {builder.CreateIntToPtr(field(0, 48), lowering.ptr), field(48, 16), field(64, 32),
          lowering.to_bits(field(96, 32), 32)};
}

/// One lane's access. A part of it that is out of range reads zero and writes nothing.
class BufferAccess {
public:
  /// `index` is null for a raw access, and `scalar_offset` for a scalar load.
  BufferAccess(Lowering& lowering, Value* descriptor, Value* index, Value* offset,
               Value* scalar_offset)
      : lowering_(lowering), builder_(lowering.builder) {
    const Resource resource = decode(lowering, descriptor);
    // Swizzled and per-lane addressing are for scratch memory. Bit 14 only steers caches at first.
    const unsigned swizzle_bits = lowering.generation >= 11 ? 0xc000 : 0x8000;
    Value* swizzled = builder_.CreateIsNotNull(builder_.CreateAnd(resource.stride, swizzle_bits));
    Value* adds_lane = builder_.CreateIsNotNull(builder_.CreateAnd(resource.flags, 1 << 23));
    lowering.fault_if(builder_.CreateOr(swizzled, adds_lane), Fault::swizzled_buffer);

    // A resource with no data format is unbound, except to a scalar load.
    const std::uint32_t format_bits = lowering.generation < 10    ? 0xf << 15
                                      : lowering.generation == 10 ? 0x7f << 12
                                                                  : 0x3f << 12;
    Value* is_bound =
        scalar_offset ? builder_.CreateIsNotNull(builder_.CreateAnd(resource.flags, format_bits))
                      : builder_.getTrue();
    if (!scalar_offset) scalar_offset = builder_.getInt32(0);

    parts_ = {resource.base, index ? nullptr : without_mask(offset), scalar_offset};
    if (lowering.options.check && !index) hidden_ = is_hidden(resource, offset);
    Value* stride = builder_.CreateAnd(resource.stride, 0x3fff);
    offset = lowering.to_bits(offset, 64);
    if (index) index = lowering.to_bits(index, 64);
    Value* total = builder_.CreateAdd(offset, lowering.to_bits(scalar_offset, 64));
    // The scalar offset counts against the range only before RDNA.
    room_ = builder_.CreateSub(limit(resource, stride, index),
                               lowering.generation < 10 ? total : offset);
    room_ = builder_.CreateSelect(is_bound, room_, builder_.getInt64(0));
    if (index) total = builder_.CreateAdd(total, builder_.CreateMul(index, stride));
    address_ =
        builder_.CreatePtrAdd(builder_.CreateAddrSpaceCast(parts_.base, lowering.ptr), total);
  }

  /// One that `watches` memory is made in one piece, and anew each time.
  Value* load(llvm::Type* type, bool watches = false) {
    const unsigned size = bytes_of(type);
    if (size <= 4 || watches) {
      Value* address =
          whole_or(size, offsetof(Group, zeros), access::read | (watches ? access::watched : 0));
      llvm::LoadInst* load = builder_.CreateAlignedLoad(builder_.getIntNTy(size * 8), address,
                                                        llvm::Align(1), watches);
      return lowering_.from_bits(made(load, size), type);
    }
    llvm::VectorType* pieces = pieces_of(size);
    Value* load =
        made(builder_.CreateMaskedLoad(pieces, address_, llvm::Align(1), mask(pieces, access::read),
                                       llvm::Constant::getNullValue(pieces)),
             size);
    return lowering_.from_bits(lowering_.to_bits(load, size * 8), type);
  }

  void store(Value* value) {
    const unsigned size = bytes_of(value->getType());
    Value* bits = lowering_.to_bits(value, size * 8);
    if (lowering_.options.races) {
      stored_ = lowering_.temporary(size);
      lowering_.trusted(builder_.CreateAlignedStore(bits, stored_, llvm::Align(1)));
    }
    if (size <= 4) {
      Value* address = whole_or(size, offsetof(Group, sink), access::write);
      made(builder_.CreateAlignedStore(bits, address, llvm::Align(1)), size);
      return;
    }
    llvm::VectorType* pieces = pieces_of(size);
    Value* in_range = mask(pieces, access::write);
    made(builder_.CreateMaskedStore(builder_.CreateBitCast(bits, pieces), address_, llvm::Align(1),
                                    in_range),
         size);
  }

  /// With `expected`, a compare-and-swap.
  Value* update(Rmw::BinOp op, Value* value, Value* expected, bool is_used) {
    const unsigned size = bytes_of(value->getType());
    Value* address =
        whole_or(size, offsetof(Group, sink),
                 access::read | access::write | access::atomic | (is_used ? 0 : access::unused));
    constexpr auto order = llvm::AtomicOrdering::Monotonic;
    const llvm::Align aligned(size);
    Value* old = nullptr;
    if (expected) {
      old = builder_.CreateExtractValue(
          made(builder_.CreateAtomicCmpXchg(address, expected, value, aligned, order, order), size),
          0);
    } else {
      Value* operand = Rmw::isFPOperation(op) ? value : lowering_.to_bits(value, size * 8);
      old = builder_.CreateBitCast(
          made(builder_.CreateAtomicRMW(op, address, operand, aligned, order), size),
          value->getType());
    }
    return builder_.CreateSelect(fits(size), old, llvm::Constant::getNullValue(old->getType()));
  }

private:
  /// Triton masks an access by giving it this offset, in a range that has no real bound.
  static constexpr std::uint32_t masked_offset = 0x8000'0000;

  static Value* without_mask(Value* offset) {
    const auto* choice = llvm::dyn_cast<llvm::SelectInst>(offset);
    const auto* other =
        choice ? llvm::dyn_cast<llvm::ConstantInt>(choice->getFalseValue()) : nullptr;
    return other && other->equalsInt(masked_offset)
               ? llvm::cast<llvm::SelectInst>(offset)->getTrueValue()
               : offset;
  }

  /// Whether such a range hides a negative offset that nothing masked.
  Value* is_hidden(const Resource& resource, Value* offset) {
    Value* unbounded =
        builder_.CreateICmpEQ(builder_.CreateOr(resource.records, 1), builder_.getInt64(INT32_MAX));
    constexpr std::uint32_t added_to_a_mask = 1 << 16;  // LLVM may move a constant past the mask
    return builder_.CreateAnd(
        unbounded,
        builder_.CreateICmpUGE(offset, builder_.getInt32(masked_offset + added_to_a_mask)));
  }

  Value* made(llvm::Instruction* instruction, unsigned size) {
    parts_.size = size;
    lowering_.buffer_accesses[instruction] = parts_;
    return lowering_.trusted(instruction);
  }

  /// Of `size` bytes, `within` are in range.
  void check(std::uint32_t kind, unsigned size, Value* within) {
    Value* address = address_;
    if (hidden_) {
      Value* meant = builder_.CreatePtrAdd(address_, builder_.getInt64(-(std::int64_t{1} << 32)));
      address = builder_.CreateSelect(hidden_, meant, address_);
      within = builder_.CreateSelect(hidden_, builder_.getInt64(size), within);
    }
    check_access(lowering_, kind, parts_.base, address, within, stored_);
  }

  /// The offset at which the range ends.
  Value* limit(const Resource& resource, Value* stride, Value* index) {
    Value* none = builder_.getInt64(0);
    Value* all = builder_.getInt64(INT64_MAX);
    Value* record_exists = builder_.CreateICmpULT(index ? index : none, resource.records);
    Value* by_index = builder_.CreateSelect(record_exists, all, none);
    if (lowering_.generation < 10)
      return index
                 ? builder_.CreateSelect(builder_.CreateIsNull(stride), resource.records, by_index)
                 : resource.records;
    Value* rule = builder_.CreateAnd(builder_.CreateLShr(resource.flags, 28), 3);  // OOB_SELECT
    const std::array limits{
        builder_.CreateSelect(record_exists, stride, none), by_index,
        builder_.CreateSelect(builder_.CreateIsNull(resource.records), none, all)};
    Value* chosen = resource.records;
    for (unsigned i = 0; i < limits.size(); ++i)
      chosen = builder_.CreateSelect(builder_.CreateICmpEQ(rule, builder_.getInt32(i)), limits[i],
                                     chosen);
    return chosen;
  }

  unsigned bytes_of(llvm::Type* type) const { return (lowering_.bit_size(type) + 7) / 8; }
  Value* fits(unsigned size) { return builder_.CreateICmpSGE(room_, builder_.getInt64(size)); }

  /// Each dword has a range check of its own.
  llvm::VectorType* pieces_of(unsigned size) {
    const unsigned piece = std::gcd(size, 4U);
    return llvm::FixedVectorType::get(builder_.getIntNTy(piece * 8), size / piece);
  }

  Value* whole_or(unsigned size, std::size_t spare_field, std::uint32_t kind) {
    Value* inside = fits(size);
    if (lowering_.options.bounds)
      check(kind, size,
            builder_.CreateSelect(inside, builder_.getInt64(size), builder_.getInt64(0)));
    return builder_.CreateSelect(inside, address_,
                                 lowering_.group_field(spare_field, lowering_.ptr));
  }

  Value* mask(llvm::VectorType* pieces, std::uint32_t kind) {
    const unsigned piece = pieces->getScalarSizeInBits() / 8;
    const unsigned count = pieces->getElementCount().getFixedValue();
    Value* room = builder_.CreateBinaryIntrinsic(id::smax, room_, builder_.getInt64(0));
    room = builder_.CreateBinaryIntrinsic(id::smin, room, builder_.getInt64(count * piece));
    if (lowering_.options.bounds)
      check(kind, count * piece, builder_.CreateAnd(room, ~std::uint64_t{piece - 1}));
    llvm::SmallVector<std::uint32_t> ends;
    for (unsigned i = 1; i <= count; ++i) ends.push_back(i * piece);
    return builder_.CreateICmpUGE(builder_.CreateVectorSplat(count, lowering_.to_bits(room, 32)),
                                  llvm::ConstantDataVector::get(builder_.getContext(), ends));
  }

  Lowering& lowering_;
  llvm::IRBuilder<>& builder_;
  BufferAddress parts_{};
  Value* hidden_ = nullptr;
  Value* stored_ = nullptr;
  Value* address_;
  Value* room_;  // bytes from here to the end of the range; may be negative
};

/// Lanes write side by side from the first one's address, with a dword at least for each, and four
/// for those that load three.
void store_to_lds(Lowering& lowering, Value* value, Value* base, Value* offset) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const unsigned bits = std::max(lowering.bit_size(value->getType()), 32U);
  Value* start = builder.CreatePtrToInt(base, lowering.i32);
  Value* first = lowering.to_bits(lowering.meet({WaveOp::first_lane}, {start}), 32);
  Value* own = builder.CreateMul(lowering.lane(), builder.getInt32(llvm::PowerOf2Ceil(bits / 8)));
  Value* shift = builder.CreateAdd(builder.CreateSub(first, start), builder.CreateAdd(own, offset));
  builder.CreateStore(lowering.to_bits(value, bits), builder.CreatePtrAdd(base, shift));
}

llvm::Type* loaded_type(Lowering& lowering, llvm::IntrinsicInst& call) {
  const unsigned size = immediate(call, 2);
  if (size == 0 || size > 16) lowering.refuse_call(" of this size");
  return lowering.builder.getIntNTy(size * 8);
}

Rmw::BinOp atomic_op(llvm::StringRef name) {
  return llvm::StringSwitch<Rmw::BinOp>(name)
      .Cases({"swap", "cmpswap"}, Rmw::Xchg)
      .Case("add", Rmw::Add)
      .Case("sub", Rmw::Sub)
      .Case("smin", Rmw::Min)
      .Case("umin", Rmw::UMin)
      .Case("smax", Rmw::Max)
      .Case("umax", Rmw::UMax)
      .Case("and", Rmw::And)
      .Case("or", Rmw::Or)
      .Case("xor", Rmw::Xor)
      .Case("inc", Rmw::UIncWrap)
      .Case("dec", Rmw::UDecWrap)
      .Case("cond.sub.u32", Rmw::USubCond)
      .Case("sub.clamp.u32", Rmw::USubSat)
      .Case("fadd", Rmw::FAdd)
      .Cases({"fmin", "fmin.num"}, Rmw::FMin)
      .Cases({"fmax", "fmax.num"}, Rmw::FMax)
      .Default(Rmw::BAD_BINOP);
}

/// The `raw` and `struct` intrinsics. Only the second kind has an index before its offsets.
bool lower_raw_or_struct(Lowering& lowering, llvm::IntrinsicInst& call) {
  llvm::StringRef name = short_name(call);
  const bool indexed = name.consume_front("struct.");
  if (!indexed && !name.consume_front("raw.")) return false;
  name.consume_front("ptr.");
  const auto access = [&](unsigned resource, unsigned next, Value* extra_offset = nullptr) {
    Value* index = indexed ? call.getArgOperand(next++) : nullptr;
    Value* offset = call.getArgOperand(next);
    if (extra_offset) offset = lowering.builder.CreateAdd(offset, extra_offset);
    return BufferAccess(lowering, call.getArgOperand(resource), index, offset,
                        call.getArgOperand(next + 1));
  };
  Value* result = nullptr;
  if (name == "buffer.load" || name == "atomic.buffer.load") {
    const bool is_volatile = immediate(call, call.arg_size() - 1) >> 31 != 0;
    const bool watches =
        name != "buffer.load" || (is_volatile && lowering.bit_size(call.getType()) <= 32);
    result = access(0, 1).load(call.getType(), watches);
  } else if (name == "buffer.store") {
    access(1, 2).store(call.getArgOperand(0));
  } else if (name == "buffer.load.lds") {
    Value* offset = call.getArgOperand(call.arg_size() - 2);
    Value* value = access(0, 3, offset).load(loaded_type(lowering, call));
    store_to_lds(lowering, value, call.getArgOperand(1), offset);
  } else if (name.consume_front("buffer.atomic.") && atomic_op(name) != Rmw::BAD_BINOP) {
    const bool compares = name == "cmpswap";
    result = access(compares ? 2 : 1, compares ? 3 : 2)
                 .update(atomic_op(name), call.getArgOperand(0),
                         compares ? call.getArgOperand(1) : nullptr, !call.use_empty());
  } else {
    return false;
  }
  lowering.replace(call.use_empty() ? nullptr : result);
  // A result that is used makes an atomic look like a wait for another wave.
  if (auto* unused = llvm::dyn_cast_or_null<llvm::SelectInst>(result);
      unused && unused->use_empty())
    unused->eraseFromParent();
  return true;
}

}  // namespace

bool lower_buffer_access(Lowering& lowering, llvm::IntrinsicInst& call) {
  llvm::IRBuilder<>& builder = lowering.builder;
  switch (call.getIntrinsicID()) {
  case id::amdgcn_global_load_lds:
  case id::amdgcn_load_to_lds: {
    Value* offset = call.getArgOperand(3);
    Value* value = builder.CreateLoad(loaded_type(lowering, call),
                                      builder.CreatePtrAdd(call.getArgOperand(0), offset));
    store_to_lds(lowering, value, call.getArgOperand(1), offset);
    lowering.replace();
    return true;
  }
  case id::amdgcn_s_buffer_load:
    lowering.replace(
        BufferAccess(lowering, call.getArgOperand(0), nullptr, call.getArgOperand(1), nullptr)
            .load(call.getType()));
    return true;
  case id::amdgcn_flat_atomic_fmax_num:
  case id::amdgcn_flat_atomic_fmin_num:
  case id::amdgcn_global_atomic_fmax_num:
  case id::amdgcn_global_atomic_fmin_num:
    lowering.replace(builder.CreateAtomicRMW(atomic_op(short_name(call).split("atomic.").second),
                                             call.getArgOperand(0), call.getArgOperand(1), {},
                                             llvm::AtomicOrdering::Monotonic));
    return true;
  default: return lower_raw_or_struct(lowering, call);
  }
}

void lower_make_buffer(Lowering& lowering, llvm::IntrinsicInst& call) {
  if (call.use_empty()) return lowering.replace();
  if (lowering.bit_size(call.getType()) != 128) lowering.refuse_call();
  llvm::IRBuilder<>& builder = lowering.builder;
  const Resource resource = decode(lowering, &call);
  Value* bits = builder.CreateAnd(lowering.to_bits(resource.base, 128),
                                  llvm::maskTrailingOnes<std::uint64_t>(48));
  for (const auto& [field, first] :
       {std::pair(resource.stride, 48), std::pair(resource.records, 64),
        std::pair(resource.flags, 96)})
    bits = builder.CreateOr(bits, builder.CreateShl(lowering.to_bits(field, 128), first));
  lowering.replace(lowering.from_bits(bits, call.getType()));
}

}  // namespace wavejit::emulator
