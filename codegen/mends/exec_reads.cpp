// LLVM folds a lane comparison that always holds into a read of EXEC, as wide as the result. In a
// wave of 32, the upper half of `icmp.i64(1, 1, eq)` is then whatever EXEC_HI holds, and not zero.
// Such a read becomes one of EXEC_LO.
#include "codegen/mends/mends.h"

#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace wavejit::mends {

void narrow_exec_reads(const Unit& unit) {
  llvm::Function* read = unit.module.getFunction("llvm.read_register.i64");
  if (read == nullptr) return;
  llvm::LLVMContext& context = unit.module.getContext();
  const auto named = [&](llvm::StringRef name) -> llvm::Value* {
    return llvm::MetadataAsValue::get(
        context, llvm::MDNode::get(context, llvm::MDString::get(context, name)));
  };
  for (llvm::User* user : llvm::make_early_inc_range(read->users())) {
    auto& call = *llvm::cast<llvm::CallInst>(user);
    if (call.getArgOperand(0) != named("exec") ||
        unit.machine.getSubtargetImpl(*call.getFunction())->checkFeatures("+wavefrontsize64"))
      continue;
    llvm::IRBuilder<> builder(&call);
    llvm::CallInst* lanes = builder.CreateIntrinsic(llvm::Intrinsic::read_register,
                                                    {builder.getInt32Ty()}, {named("exec_lo")});
    lanes->setConvergent();
    call.replaceAllUsesWith(builder.CreateZExt(lanes, call.getType()));
    call.eraseFromParent();
  }
}

}  // namespace wavejit::mends
