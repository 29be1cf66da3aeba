#include "emulator/lower/lowering.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace wavejit::emulator {
namespace {

using llvm::Value;

/// Starts before the call, and gives the launch's counter.
Value* require_cooperative(Lowering& lowering, llvm::CallInst& call) {
  lowering.at(&call);
  Value* arrivals = lowering.group_field(offsetof(Group, grid_arrivals), lowering.ptr);
  lowering.fault_if(lowering.builder.CreateIsNull(arrivals), Fault::grid_barrier);
  return arrivals;
}

/// Older GPUs count the workgroups that arrive in hardware.
void replace_hardware_barrier(Lowering& lowering, llvm::CallInst& call) {
  llvm::IRBuilder<>& builder = lowering.builder;
  Value* arrivals = require_cooperative(lowering, call);
  Value* one = builder.getInt32(1);
  Value* count = builder.CreateAdd(call.getArgOperand(0), one);
  Value* round =
      builder.CreateUDiv(builder.CreateAtomicRMW(llvm::AtomicRMWInst::Add, arrivals, one, {},
                                                 llvm::AtomicOrdering::AcquireRelease),
                         count);
  llvm::BasicBlock* waiting = llvm::SplitBlock(call.getParent(), &call);
  llvm::BasicBlock* after = llvm::SplitBlock(waiting, &call);
  waiting->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(waiting);
  llvm::LoadInst* arrived = builder.CreateLoad(lowering.i32, arrivals);
  arrived->setAtomic(llvm::AtomicOrdering::Acquire);
  builder.CreateCondBr(builder.CreateICmpEQ(builder.CreateUDiv(arrived, count), round), waiting,
                       after);
  lowering.replace();
}

}  // namespace

void replace_grid_barriers(Lowering& lowering) {
  for (const llvm::StringRef name : {"__ockl_grid_sync", "llvm.amdgcn.ds.gws.barrier"}) {
    llvm::Function* barrier = lowering.module.getFunction(name);
    if (barrier == nullptr) continue;
    for (llvm::User* user : llvm::make_early_inc_range(barrier->users())) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      if (call != nullptr && barrier->isIntrinsic())
        replace_hardware_barrier(lowering, *call);
      else if (call != nullptr)
        require_cooperative(lowering, *call);
    }
  }
  lowering.at(nullptr);
}

}  // namespace wavejit::emulator
