// LLVM folds a wave's reduction of a constant to that constant. A sum, a difference or a parity
// depends on how many lanes there are: 64 lanes of 3 add up to 192. Those are not folded.
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace wavejit::mends {

WAVEJIT_WRAP(bool, can_fold_call, (const llvm::CallBase*, const llvm::Function*),
             "_ZN4llvm21canConstantFoldCallToEPKNS_8CallBaseEPKNS_8FunctionE");

bool can_fold_call(const llvm::CallBase* call, const llvm::Function* callee) {
  namespace id = llvm::Intrinsic;
  switch (callee->getIntrinsicID()) {
  case id::amdgcn_wave_reduce_add:
  case id::amdgcn_wave_reduce_sub:
  case id::amdgcn_wave_reduce_xor:
  case id::amdgcn_wave_reduce_fadd:
  case id::amdgcn_wave_reduce_fsub: return false;
  default: return stock_can_fold_call(call, callee);
  }
}

}  // namespace wavejit::mends
