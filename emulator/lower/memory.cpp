// LDS and private pointers stay 32-bit offsets, as on a GPU, and every access adds their base. A
// flat pointer is a host address. Sizes and offsets become bytes while the GPU's data layout holds.
#include "emulator/lower/access_checks.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/ValueHandle.h>

namespace wavejit::emulator {
namespace {

using llvm::Instruction;
using llvm::Value;

class MemoryLowering {
public:
  explicit MemoryLowering(Lowering& lowering)
      : lowering_(lowering), builder_(lowering.builder), layout_(lowering.module.getDataLayout()) {}

  void run() {
    std::vector<Instruction*> all = lowering_.instructions();
    llvm::erase_if(all, [&](const Instruction* at) { return lowering_.is_trusted(*at); });
    for (Instruction* instruction : all)
      if (auto* slot = llvm::dyn_cast<llvm::AllocaInst>(instruction)) add_host_alloca(*slot);
    if (lowering_.options.bounds) declare_exposed_variables(lowering_);
    // Accesses go first, while their pointers still show where they came from.
    for (Instruction* instruction : all) {
      lowering_.at(instruction);
      lower_access(*instruction);
    }
    for (Instruction* instruction : lowering_.instructions()) {
      lowering_.at(instruction);
      lower_pointer(*instruction);
    }
  }

private:
  void add_host_alloca(llvm::AllocaInst& slot) {
    lowering_.at(&slot);
    Value* size =
        builder_.CreateMul(lowering_.to_bits(slot.getArraySize(), 64),
                           builder_.getInt64(layout_.getTypeAllocSize(slot.getAllocatedType())));
    const bool fixed = slot.isStaticAlloca();
    if (!fixed) {
      Value* most = lowering_.group_field(offsetof(Group, dynamic_stack_bytes), lowering_.i64);
      lowering_.fault_if(builder_.CreateICmpUGT(size, most), Fault::stack_overflow);
      lowering_.check_stack(builder_.CreateAdd(size, builder_.getInt64(slot.getAlign().value())));
    }
    llvm::AllocaInst* host = builder_.CreateAlloca(builder_.getInt8Ty(), 0, size);
    host->setAlignment(slot.getAlign());
    lowering_.host_allocas[&slot] = lowering_.trusted(host);
  }

  Value* base_of(unsigned where, llvm::Type* type) {
    if (where != space::lds && where != space::stack)
      lowering_.refuse("this use of address space " + llvm::Twine(where));
    return lowering_.group_field(
        where == space::lds ? offsetof(Group, lds) : offsetof(Group, stack), type);
  }

  /// Also for vectors of pointers.
  Value* to_host(Value* pointer) {
    llvm::Type* type = pointer->getType();
    const unsigned where = type->getPointerAddressSpace();
    llvm::Type* host = type->getWithNewType(lowering_.ptr);
    if (space::is_host(where)) return builder_.CreateAddrSpaceCast(pointer, host);
    Value* offset = builder_.CreatePtrToInt(pointer, type->getWithNewType(lowering_.i32));
    llvm::Type* wide = type->getWithNewType(lowering_.i64);
    if (where == space::lds)
      return builder_.CreatePtrAdd(base_of(where, lowering_.ptr),
                                   builder_.CreateSExt(offset, wide));
    // Going by the alloca, where it is known, lets the host keep its contents in registers.
    Value* object = type->isPointerTy() ? llvm::getUnderlyingObject(pointer, 32) : nullptr;
    if (llvm::AllocaInst* slot = lowering_.host_allocas.lookup(object)) {
      offset = builder_.CreateSub(offset, builder_.CreatePtrToInt(object, lowering_.i32));
      return builder_.CreatePtrAdd(slot, builder_.CreateSExt(offset, wide));
    }
    Value* base = spread(base_of(where, lowering_.i64), type);
    return builder_.CreateIntToPtr(builder_.CreateAdd(base, builder_.CreateSExt(offset, wide)),
                                   host);
  }

  Value* from_host(Value* pointer, llvm::Type* type) {
    Value* base = spread(base_of(type->getPointerAddressSpace(), lowering_.i64), type);
    Value* offset = builder_.CreateSub(builder_.CreatePtrToInt(pointer, base->getType()), base);
    return builder_.CreateIntToPtr(
        builder_.CreateTrunc(offset, type->getWithNewType(lowering_.i32)), type);
  }

  Value* spread(Value* value, llvm::Type* like) {
    const auto* vector = llvm::dyn_cast<llvm::VectorType>(like);
    return vector ? builder_.CreateVectorSplat(vector->getElementCount(), value) : value;
  }

  /// The null of LDS and private memory is all ones, since zero is a fair address there.
  Value* cast_between_spaces(Value* pointer, llvm::Type* type) {
    const auto null_of = [&](llvm::Type* of) {
      if (space::is_host(of->getPointerAddressSpace())) return llvm::Constant::getNullValue(of);
      return llvm::ConstantExpr::getIntToPtr(
          llvm::Constant::getAllOnesValue(layout_.getIntPtrType(of)), of);
    };
    Value* cast = to_host(pointer);
    cast = space::is_host(type->getPointerAddressSpace()) ? builder_.CreateAddrSpaceCast(cast, type)
                                                          : from_host(cast, type);
    if (llvm::isa<llvm::AllocaInst>(pointer) || lowering_.lds_sizes.contains(pointer)) return cast;
    return builder_.CreateSelect(builder_.CreateICmpEQ(pointer, null_of(pointer->getType())),
                                 null_of(type), cast);
  }

  Value* within_lds(Value* pointer, Value* size) {
    Value* end = builder_.CreateAdd(lowering_.to_bits(pointer, 64), size);
    return builder_.CreateICmpULE(
        end,
        lowering_.to_bits(lowering_.group_field(offsetof(Group, lds_bytes), lowering_.i32), 64));
  }

  /// The host address for an access, checked unless checks are off.
  Value* translate(Value* pointer, Value* size, std::uint32_t kind, Value* stored = nullptr) {
    const unsigned where = pointer->getType()->getPointerAddressSpace();
    Value* address = to_host(pointer);
    if (lowering_.options.bounds) {
      if (where == space::lds) kind |= access::lds;
      if (where == space::stack) kind |= access::stack;
      if (where == space::flat) kind |= access::flat;
      check_access(lowering_, kind, pointer, address, size, stored);
      return address;
    }
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(size);
    if (where != space::lds || !known || known->getZExtValue() > spare_bytes) return address;
    // Past the end of its LDS, a workgroup reads zero and writes nothing.
    Value* spare = lowering_.group_field(
        kind & access::write ? offsetof(Group, sink) : offsetof(Group, zeros), lowering_.ptr);
    return builder_.CreateSelect(within_lds(pointer, size), address, spare);
  }

  void lower_single(Instruction& instruction, unsigned operand, llvm::Type* type,
                    std::uint32_t kind, llvm::AtomicOrdering ordering) {
    const std::uint64_t size = layout_.getTypeStoreSize(type);
    if (instruction.isAtomic()) kind |= access::atomic;
    if (instruction.isVolatile()) kind |= access::watched;
    if (instruction.isAtomic() && instruction.use_empty()) kind |= access::unused;
    if (llvm::isReleaseOrStronger(ordering)) kind |= access::release;
    Value* pointer = instruction.getOperand(operand);
    const unsigned where = pointer->getType()->getPointerAddressSpace();
    Value* stored = nullptr;
    if (lowering_.options.check && llvm::isa<llvm::StoreInst>(instruction) &&
        (where == space::lds || where == space::flat || lowering_.options.races)) {
      stored = lowering_.temporary(size);
      builder_.CreateAlignedStore(instruction.getOperand(0), stored, llvm::Align(1));
    }
    instruction.setOperand(operand, translate(pointer, builder_.getInt64(size), kind, stored));
    // The GPU's narrower scopes mean nothing to the host.
    if (instruction.isAtomic()) llvm::setAtomicSyncScopeID(&instruction, llvm::SyncScope::System);
    // A GPU forgives an alignment that was claimed wrongly, and x86 does not.
    else
      llvm::setLoadStoreAlignment(&instruction, llvm::Align(1));
  }

  void lower_block(llvm::MemIntrinsic& call) {
    Value* size = lowering_.to_bits(call.getLength(), 64);
    auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call);
    if (!lowering_.options.bounds && !llvm::isa<llvm::Constant>(size))
      for (Value* pointer : {call.getRawDest(), copy ? copy->getRawSource() : nullptr})
        if (pointer && pointer->getType()->getPointerAddressSpace() == space::lds)
          size = builder_.CreateSelect(within_lds(pointer, size), size, builder_.getInt64(0));
    Value* source =
        copy ? translate(copy->getRawSource(), size, access::read | access::copy) : nullptr;
    Value* destination = translate(call.getRawDest(), size, access::write, source);
    if (copy)
      builder_.CreateMemMove(destination, {}, source, {}, size, call.isVolatile());
    else
      builder_.CreateMemSet(destination, call.getArgOperand(1), size, {}, call.isVolatile());
    lowering_.replace();
  }

  void lower_fence(llvm::FenceInst& fence) {
    if (lowering_.options.check && llvm::isReleaseOrStronger(fence.getOrdering()))
      lowering_.call("release_fence", builder_.getVoidTy(), {lowering_.group(), lowering_.item()});
    const llvm::StringRef scope =
        fence.getContext().getSyncScopeName(fence.getSyncScopeID()).value_or("");
    // A workgroup runs on one thread.
    const bool local = scope.starts_with("workgroup") || scope.starts_with("wavefront") ||
                       scope.starts_with("singlethread");
    fence.setSyncScopeID(local ? llvm::SyncScope::SingleThread : llvm::SyncScope::System);
  }

  void lower_access(Instruction& instruction) {
    constexpr std::uint32_t both = access::read | access::write;
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      lower_single(*load, 0, load->getType(), access::read, load->getOrdering());
    } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      lower_single(*store, 1, store->getValueOperand()->getType(), access::write,
                   store->getOrdering());
    } else if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
      const bool blind = update->getOperation() == llvm::AtomicRMWInst::Xchg && update->use_empty();
      lower_single(*update, 0, update->getType(), blind ? access::write : both,
                   update->getOrdering());
    } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
      lower_single(*swap, 0, swap->getNewValOperand()->getType(), both, swap->getSuccessOrdering());
    } else if (auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction)) {
      lower_fence(*fence);
    } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      lower_block(*block);
    } else if (auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(&instruction);
               cast && !(space::is_host(cast->getSrcAddressSpace()) &&
                         space::is_host(cast->getDestAddressSpace()))) {
      casts_[cast] = cast_between_spaces(cast->getPointerOperand(), cast->getType());
    }
  }

  void lower_pointer(Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    const llvm::Intrinsic::ID intrinsic =
        call && !lowering_.is_trusted(*call) ? call->getIntrinsicID() : 0;
    if (Value* cast = casts_.lookup(&instruction)) {
      casts_.erase(&instruction);
      lowering_.replace(cast);
    } else if (auto* gep = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      // The check must see the address of an access that breaks the promise of `inbounds`.
      if (lowering_.options.bounds) gep->setNoWrapFlags(llvm::GEPNoWrapFlags::none());
      Value* offset = llvm::emitGEPOffset(&builder_, layout_, gep);
      lowering_.replace(builder_.Insert(llvm::GetElementPtrInst::Create(
          builder_.getInt8Ty(), gep->getPointerOperand(), offset, gep->getNoWrapFlags())));
    } else if (llvm::AllocaInst* host = lowering_.host_allocas.lookup(&instruction)) {
      lowering_.host_allocas.erase(&instruction);
      lowering_.replace(space::is_host(instruction.getType()->getPointerAddressSpace())
                            ? builder_.CreateAddrSpaceCast(host, instruction.getType())
                            : from_host(host, instruction.getType()));
    } else if (intrinsic == llvm::Intrinsic::stacksave) {
      lowering_.replace(
          from_host(builder_.CreateIntrinsic(intrinsic, {lowering_.ptr}, {}), call->getType()));
    } else if (intrinsic == llvm::Intrinsic::stackrestore) {
      builder_.CreateStackRestore(to_host(call->getArgOperand(0)));
      lowering_.replace();
    }
  }

  Lowering& lowering_;
  llvm::IRBuilder<>& builder_;
  const llvm::DataLayout& layout_;
  llvm::DenseMap<const Value*, llvm::WeakTrackingVH> casts_;  // what replaces each, in the end
};

/// A call through a pointer to anything but a function of the module would take the host down.
void guard_indirect_calls(Lowering& lowering) {
  llvm::IRBuilder<>& builder = lowering.builder;
  std::vector<llvm::Function*> targets;
  for (llvm::Function& function : lowering.module)
    if (function.hasAddressTaken() && !is_kernel(function)) targets.push_back(&function);
  for (Instruction* instruction : lowering.instructions()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (!call || call->getCalledFunction()) continue;
    lowering.at(call);
    Value* wild = builder.getTrue();
    for (llvm::Function* target : targets)
      wild = builder.CreateAnd(wild, builder.CreateICmpNE(call->getCalledOperand(), target));
    lowering.fault_if(wild, Fault::wild_call);
  }
}

}  // namespace

void lower_memory(Lowering& lowering) {
  guard_indirect_calls(lowering);
  MemoryLowering(lowering).run();
}

}  // namespace wavejit::emulator
