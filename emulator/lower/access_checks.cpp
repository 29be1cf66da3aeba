#include "emulator/lower/access_checks.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

namespace wavejit::emulator {
namespace {

using llvm::Value;

/// The one object that a pointer came from, or null.
Value* object_behind(const Value* pointer) {
  llvm::SmallVector<const Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 32);
  return objects.size() == 1 ? const_cast<Value*>(objects.front()) : nullptr;
}

/// What is known of that object. It tells an overrun into a neighbour from a fair access.
struct Origin {
  Value* start = nullptr;  ///< Null if the runtime must go by the address alone.
  std::uint64_t size = access::unknown_size;
  std::uint32_t kind = 0;
  Value* safe_start = nullptr;  ///< Of the bytes that need no further look. Default: `start`.
  Value* safe_bytes = nullptr;  ///< Null if there are none.
};

const KernelPlan* plan_of(const Lowering& lowering, const llvm::Function* function) {
  for (const Kernel& kernel : lowering.kernels)
    if (kernel.function == function || kernel.loop_form == function) return kernel.plan;
  return nullptr;
}

Origin lds_origin(Lowering& lowering, Value* object) {
  llvm::IRBuilder<>& builder = lowering.builder;
  Value* lds = lowering.group_field(offsetof(Group, lds), lowering.ptr);
  Value* all = lowering.to_bits(lowering.group_field(offsetof(Group, lds_bytes), lowering.i32), 64);
  const auto variable = lowering.lds_sizes.find(object);
  if (variable == lowering.lds_sizes.end()) return {.safe_start = lds, .safe_bytes = all};
  const std::uint64_t size = variable->second;
  Value* offset = lowering.to_bits(llvm::cast<llvm::User>(object)->getOperand(0), 64);
  return {.start = builder.CreatePtrAdd(lds, offset),
          .size = size,
          .kind = access::lds,
          .safe_bytes = size == access::unknown_size ? builder.CreateSub(all, offset)
                                                     : builder.getInt64(size)};
}

Origin argument_origin(Lowering& lowering, llvm::Argument& argument, const KernelPlan& plan,
                       bool writes) {
  Origin origin{.start = lowering.builder.CreateAddrSpaceCast(&argument, lowering.ptr)};
  if (!argument.hasByRefAttr())
    origin.safe_bytes =
        lowering.group_field(plan.extents_offset() + argument.getArgNo() * sizeof(Extent) +
                                 (writes ? offsetof(Extent, writable) : offsetof(Extent, readable)),
                             lowering.i64);
  else if (!writes)
    origin.safe_bytes = lowering.builder.getInt64(
        lowering.module.getDataLayout().getTypeAllocSize(argument.getParamByRefType()));
  return origin;
}

Origin origin_of(Lowering& lowering, Value* pointer, std::uint32_t kind) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const llvm::DataLayout& layout = lowering.module.getDataLayout();
  const bool writes = (kind & access::write) != 0;
  Value* object = object_behind(pointer);
  if ((kind & access::lds) != 0 || lowering.lds_sizes.contains(object))
    return lds_origin(lowering, object);
  if (llvm::AllocaInst* slot = lowering.host_allocas.lookup(object);
      slot && slot->isStaticAlloca()) {
    const std::uint64_t size = *slot->getAllocationSize(layout);
    return {
        .start = slot, .size = size, .kind = access::stack, .safe_bytes = builder.getInt64(size)};
  }
  if (auto* global = llvm::dyn_cast_or_null<llvm::GlobalVariable>(object)) {
    const std::uint64_t size = layout.getTypeAllocSize(global->getValueType());
    return {.start = builder.CreateAddrSpaceCast(global, lowering.ptr),
            .size = size,
            .kind = global->isConstant() ? access::constant : 0,
            .safe_bytes = writes && global->isConstant() ? nullptr : builder.getInt64(size)};
  }
  const KernelPlan* plan = plan_of(lowering, builder.GetInsertBlock()->getParent());
  if (auto* argument = llvm::dyn_cast_or_null<llvm::Argument>(object);
      argument && plan && space::is_host(object->getType()->getPointerAddressSpace()))
    return argument_origin(lowering, *argument, *plan, writes);
  if (const auto* call = llvm::dyn_cast_or_null<llvm::CallInst>(object);
      call && !writes && call->getCalledOperand()->getName() == context_names[0])
    return {.safe_start = lowering.group(),
            .safe_bytes = builder.getInt64(plan ? plan->extents_offset() : sizeof(Group))};
  return {};
}

bool is_exposed(const llvm::AllocaInst& slot) {
  llvm::SetVector<const Value*> pointers;
  pointers.insert(&slot);
  for (std::size_t visited = 0; visited != pointers.size();) {  // which grows meanwhile
    const Value* pointer = pointers[visited++];
    if (object_behind(pointer) != &slot) return true;
    for (const llvm::User* user : pointer->users()) {
      if (llvm::isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst, llvm::PHINode,
                    llvm::SelectInst>(user))
        pointers.insert(user);
      else if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
               store ? store->getValueOperand() == pointer
                     : !llvm::isa<llvm::LoadInst, llvm::MemIntrinsic, llvm::CmpInst>(user))
        return true;
    }
  }
  return !slot.isStaticAlloca();
}

}  // namespace

void check_access(Lowering& lowering, std::uint32_t kind, Value* pointer, Value* address,
                  Value* size, Value* stored) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const Origin origin = origin_of(lowering, pointer, kind);
  const auto or_null = [&](Value* value) {
    return value ? value : llvm::ConstantPointerNull::get(lowering.ptr);
  };
  llvm::SmallVector<Value*> arguments{lowering.group(),
                                      lowering.item(),
                                      builder.getInt32(lowering.place()),
                                      builder.getInt32(kind | origin.kind),
                                      address,
                                      lowering.to_bits(size, 64),
                                      or_null(origin.start),
                                      builder.getInt64(origin.size)};
  if (lowering.options.check) {
    arguments.push_back(or_null(stored));
    lowering.call("check", builder.getVoidTy(), arguments);
    return;
  }
  arguments.push_back(or_null(origin.safe_start ? origin.safe_start : origin.start));
  arguments.push_back(origin.safe_bytes ? origin.safe_bytes : builder.getInt64(0));
  lowering.call_aside("bounds", arguments);
}

void declare_exposed_variables(Lowering& lowering) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const auto declare = [&](Value* start, Value* size) {
    return lowering.call("declare_private", lowering.i64, {lowering.group(), start, size});
  };
  for (llvm::Function& function : lowering.module) {
    llvm::SmallVector<llvm::AllocaInst*> exposed;
    for (llvm::Instruction& instruction : llvm::instructions(function))
      if (llvm::AllocaInst* host = lowering.host_allocas.lookup(&instruction);
          host && is_exposed(llvm::cast<llvm::AllocaInst>(instruction)))
        exposed.push_back(host);
    if (exposed.empty()) continue;
    builder.SetInsertPointPastAllocas(&function);
    llvm::Instruction* known =
        declare(llvm::ConstantPointerNull::get(lowering.ptr), builder.getInt64(0));
    for (llvm::AllocaInst* host : exposed) {
      const bool is_early = host->getParent() == known->getParent() && host->comesBefore(known);
      builder.SetInsertPoint((is_early ? known : host)->getNextNode());
      declare(host, host->getArraySize());
    }
    for (llvm::BasicBlock& block : function) {
      if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
      builder.SetInsertPoint(block.getTerminator());
      lowering.call("forget_private", builder.getVoidTy(), {lowering.group(), known});
    }
  }
}

}  // namespace wavejit::emulator
