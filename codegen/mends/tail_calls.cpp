// LLVM makes a jump of a `musttail` call even in a branch that only some lanes take. The other
// lanes are then never switched on again. In a function with several returns the call becomes a
// plain `tail` call, of which LLVM makes a jump only where all lanes agree.
#include "codegen/mends/mends.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace wavejit::mends {

void loosen_tail_calls(const Unit& unit) {
  for (llvm::Function& function : unit.module) {
    const auto returns = [](const llvm::BasicBlock& block) {
      return llvm::isa<llvm::ReturnInst>(block.getTerminator());
    };
    if (function.isVarArg() || llvm::count_if(function, returns) < 2) continue;
    for (llvm::BasicBlock& block : function)
      if (llvm::CallInst* call = block.getTerminatingMustTailCall()) call->setTailCall();
  }
}

}  // namespace wavejit::mends
