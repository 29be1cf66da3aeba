// Intrinsics that look at other lanes become sites. The runtime holds their meaning.
#include "emulator/lower/lowering.h"

namespace wavejit::emulator {
namespace {

using llvm::Value;
namespace id = llvm::Intrinsic;

/// An instruction that ignores the execution mask finds in an inactive lane what that lane worked
/// out before it went another way. So each lane keeps the value from where it is defined.
std::uint32_t keep(Lowering& lowering, Value* value, unsigned words) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const llvm::IRBuilderBase::InsertPointGuard guard(builder);
  auto* definition = llvm::dyn_cast<llvm::Instruction>(value);
  if (llvm::isa<llvm::BitCastInst>(value))  // the same registers
    return keep(lowering, definition->getOperand(0), words);
  if (definition)
    builder.SetInsertPoint(*definition->getInsertionPointAfterDef());
  else
    builder.SetInsertPointPastAllocas(builder.GetInsertBlock()->getParent());
  const std::uint32_t first = lowering.plan.kept_words;
  lowering.plan.kept_words += words;
  Value* kept = lowering.group_field(offsetof(Group, kept), lowering.ptr);
  Value* slot = builder.CreateConstGEP1_32(lowering.i32, kept, first);
  lowering.trusted(
      builder.CreateAlignedStore(lowering.to_bits(value, words * 32), slot, llvm::Align(4)));
  return first;
}

struct Move {
  Value* value;
  Value* old = nullptr;                      // cut into words as the value is
  llvm::SmallVector<Value*, 2> selectors{};  // the same for every word
  bool reads_inactive = false;
};

/// Moves a value of any size, a word at a time.
Value* move(Lowering& lowering, Site site, const Move& what) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const unsigned words = (lowering.bit_size(what.value->getType()) + 31) / 32;
  if (what.reads_inactive) site.kept = keep(lowering, what.value, words);
  Value* result = builder.getIntN(words * 32, 0);
  for (unsigned word = 0; word < words; ++word) {
    llvm::SmallVector<Value*> operands;
    for (Value* whole : {what.value, what.old})
      if (whole)
        operands.push_back(lowering.to_bits(
            builder.CreateLShr(lowering.to_bits(whole, words * 32), word * 32), 32));
    operands.append(what.selectors);
    Value* moved =
        lowering.to_bits(lowering.to_bits(lowering.meet(site, operands), 32), words * 32);
    result = builder.CreateOr(builder.CreateShl(moved, word * 32), result);
    if (what.reads_inactive) ++site.kept;
  }
  return lowering.from_bits(result, what.value->getType());
}

Value* ballot(Lowering& lowering, Value* condition, llvm::Type* type, unsigned shift = 0) {
  return lowering.from_bits(
      lowering.builder.CreateLShr(lowering.meet({WaveOp::ballot}, {condition}), shift), type);
}

/// Adds to the second operand how many lanes below this one have their bit set in the first.
Value* count_lower_lanes(Lowering& lowering, llvm::IntrinsicInst& call, unsigned first_lane) {
  llvm::IRBuilder<>& builder = lowering.builder;
  Value* own = builder.CreateShl(builder.getInt64(1), lowering.to_bits(lowering.lane(), 64));
  Value* lower = builder.CreateLShr(builder.CreateSub(own, builder.getInt64(1)), first_lane);
  Value* set = builder.CreateAnd(lowering.to_bits(lower, 32), call.getArgOperand(0));
  return builder.CreateAdd(builder.CreateUnaryIntrinsic(id::ctpop, set), call.getArgOperand(1));
}

Value* read_register(Lowering& lowering, llvm::IntrinsicInst& call) {
  const auto* node = llvm::cast<llvm::MetadataAsValue>(call.getArgOperand(0))->getMetadata();
  const llvm::StringRef name =
      llvm::cast<llvm::MDString>(llvm::cast<llvm::MDNode>(node)->getOperand(0))->getString();
  if (name != "exec" && name != "exec_lo" && name != "exec_hi") lowering.refuse_call(" of " + name);
  return ballot(lowering, lowering.builder.getTrue(), call.getType(), name == "exec_hi" ? 32 : 0);
}

Value* compare_lanes(Lowering& lowering, llvm::IntrinsicInst& call) {
  const auto predicate = static_cast<llvm::CmpInst::Predicate>(immediate(call, 2));
  if (call.getIntrinsicID() == id::amdgcn_icmp ? !llvm::CmpInst::isIntPredicate(predicate)
                                               : !llvm::CmpInst::isFPPredicate(predicate))
    lowering.refuse_call(" with an unknown predicate");
  return ballot(lowering,
                lowering.builder.CreateCmp(predicate, call.getArgOperand(0), call.getArgOperand(1)),
                call.getType());
}

Value* dpp(Lowering& lowering, llvm::IntrinsicInst& call, unsigned source) {
  const std::uint32_t control = immediate(call, source + 1);
  const bool wave_shift = control >= 0x130 && control < 0x140;
  if (control >= 0x170 || (control > 0x143 && control < 0x150) ||
      (wave_shift && control % 4 != 0) || control == 0x100 || control == 0x110 || control == 0x120)
    lowering.refuse_call(" with the control 0x" + llvm::Twine::utohexstr(control));
  return move(lowering,
              {WaveOp::dpp,
               {control, immediate(call, source + 2), immediate(call, source + 3),
                immediate(call, source + 4)}},
              {call.getArgOperand(source), call.getArgOperand(0), {}});
}

Value* permute_row(Lowering& lowering, llvm::IntrinsicInst& call, std::uint32_t row_xor) {
  const unsigned count = call.arg_size();
  const bool per_lane = count == 5;
  const std::uint32_t fetch_inactive = immediate(call, count - 2);
  return move(
      lowering,
      {WaveOp::permute_row, {row_xor, fetch_inactive, immediate(call, count - 1), per_lane}},
      {call.getArgOperand(1),
       call.getArgOperand(0),
       {call.getArgOperand(2), call.getArgOperand(count - 3)},
       fetch_inactive != 0});
}

Value* swap_rows(Lowering& lowering, llvm::IntrinsicInst& call, std::uint32_t lane_xor) {
  llvm::IRBuilder<>& builder = lowering.builder;
  Site site{WaveOp::swap_rows, {lane_xor, immediate(call, 2), immediate(call, 3)}};
  if (immediate(call, 2) != 0) {
    site.kept = keep(lowering, call.getArgOperand(0), 1);
    keep(lowering, call.getArgOperand(1), 1);
  }
  Value* both = lowering.meet(site, {call.getArgOperand(0), call.getArgOperand(1)});
  Value* result = llvm::PoisonValue::get(call.getType());
  for (unsigned i = 0; i < 2; ++i)
    result = builder.CreateInsertValue(result,
                                       lowering.to_bits(builder.CreateLShr(both, 32 * i), 32), i);
  return result;
}

Value* reduce(Lowering& lowering, llvm::IntrinsicInst& call, llvm::StringRef name) {
  // In the order of Reduction.
  static constexpr auto names =
      std::to_array<llvm::StringRef>({"add", "sub", "min", "max", "umin", "umax", "and", "or",
                                      "xor", "fadd", "fsub", "fmin", "fmax"});
  const auto kind = static_cast<std::uint32_t>(llvm::find(names, name) - names.begin());
  const unsigned bits = lowering.bit_size(call.getType());
  if (kind == names.size() || (bits != 32 && bits != 64) || call.getType()->isVectorTy())
    lowering.refuse_call();
  return lowering.from_bits(lowering.meet({WaveOp::reduce, {kind, bits}}, {call.getArgOperand(0)}),
                            call.getType());
}

Value* read_transposed(Lowering& lowering, llvm::IntrinsicInst& call, std::uint32_t element_bits) {
  Value* own = lowering.builder.CreateLoad(lowering.i64, call.getArgOperand(0));
  return lowering.from_bits(lowering.meet({WaveOp::transpose, {element_bits}}, {own}),
                            call.getType());
}

/// Null unless it is one of the cross-lane intrinsics.
Value* exchange(Lowering& lowering, llvm::IntrinsicInst& call) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const auto operand = [&](unsigned index) { return call.getArgOperand(index); };
  const std::uint32_t wave_size = lowering.wave_size();
  // On RDNA 1 to 3, the LDS crossbar serves each half of a wave of 64 by itself.
  const std::uint32_t reach =
      lowering.generation == 10 || lowering.generation == 11 ? 32 : wave_size;
  const auto by_address = [&](WaveOp op, bool reads_inactive) {
    return move(lowering, {op, {reach}},
                {operand(1), nullptr, {builder.CreateLShr(operand(0), 2)}, reads_inactive});
  };
  switch (call.getIntrinsicID()) {
  case id::amdgcn_mbcnt_lo: return count_lower_lanes(lowering, call, 0);
  case id::amdgcn_mbcnt_hi: return count_lower_lanes(lowering, call, 32);
  case id::amdgcn_inverse_ballot:
    return lowering.to_bits(
        builder.CreateLShr(lowering.to_bits(operand(0), 64), lowering.to_bits(lowering.lane(), 64)),
        1);
  case id::amdgcn_writelane: {
    Value* chosen = builder.CreateAnd(operand(1), wave_size - 1);
    return builder.CreateSelect(builder.CreateICmpEQ(lowering.lane(), chosen), operand(0),
                                operand(2));
  }
  case id::amdgcn_ballot: return ballot(lowering, operand(0), call.getType());
  case id::amdgcn_fcmp:
  case id::amdgcn_icmp: return compare_lanes(lowering, call);
  case id::read_register:
  case id::read_volatile_register: return read_register(lowering, call);
  case id::amdgcn_readfirstlane: return move(lowering, {WaveOp::first_lane}, {operand(0)});
  case id::amdgcn_readlane:
    return move(lowering, {WaveOp::read_lane}, {operand(0), nullptr, {operand(1)}, true});
  case id::amdgcn_ds_bpermute: return by_address(WaveOp::gather, false);
  case id::amdgcn_ds_bpermute_fi_b32: return by_address(WaveOp::gather, true);
  case id::amdgcn_ds_permute: return by_address(WaveOp::scatter, false);
  case id::amdgcn_wave_shuffle:
    return move(lowering, {WaveOp::gather, {wave_size}}, {operand(0), nullptr, {operand(1)}});
  case id::amdgcn_ds_swizzle:
    return move(lowering, {WaveOp::swizzle, {immediate(call, 1) & 0xffff}}, {operand(0)});
  case id::amdgcn_mov_dpp: return dpp(lowering, call, 0);
  case id::amdgcn_update_dpp: return dpp(lowering, call, 1);
  case id::amdgcn_mov_dpp8:
    return move(lowering, {WaveOp::dpp8, {immediate(call, 1)}}, {operand(0)});
  case id::amdgcn_permlane16:
  case id::amdgcn_permlane16_var: return permute_row(lowering, call, 0);
  case id::amdgcn_permlanex16:
  case id::amdgcn_permlanex16_var: return permute_row(lowering, call, 16);
  case id::amdgcn_permlane64:
    return wave_size == 32 ? operand(0)
                           : move(lowering, {WaveOp::swap_halves}, {operand(0), nullptr, {}, true});
  case id::amdgcn_permlane16_swap: return swap_rows(lowering, call, 16);
  case id::amdgcn_permlane32_swap: return swap_rows(lowering, call, 32);
  case id::amdgcn_ds_read_tr4_b64: return read_transposed(lowering, call, 4);
  case id::amdgcn_ds_read_tr8_b64: return read_transposed(lowering, call, 8);
  case id::amdgcn_ds_read_tr16_b64: return read_transposed(lowering, call, 16);
  default: break;
  }
  llvm::StringRef name = short_name(call);
  return name.consume_front("wave.reduce.") ? reduce(lowering, call, name) : nullptr;
}

}  // namespace

bool lower_cross_lane(Lowering& lowering, llvm::IntrinsicInst& call) {
  Value* result = exchange(lowering, call);
  if (result) lowering.replace(result);
  return result != nullptr;
}

}  // namespace wavejit::emulator
