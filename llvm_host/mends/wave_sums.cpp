// LLVM folds a wave's reduction of a constant to that constant. A sum, a difference or a parity
// depends on how many lanes there are: 64 lanes of 3 add up to 192. Those are not folded.
//
// Nor is any reduction of a value that is known only in this lane, as in `x == 5 ? max(x) : y`.
#include "llvm_host/mends/wave_sums.h"

#include "llvm_host/mends/wrap.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace wavejit::mends {

bool depends_on_lanes(const llvm::Value* value) {
  namespace id = llvm::Intrinsic;
  const auto* call = llvm::dyn_cast_or_null<llvm::IntrinsicInst>(value);
  if (call == nullptr ||
      !call->getCalledFunction()->getName().starts_with("llvm.amdgcn.wave.reduce."))
    return false;
  return !llvm::isa<llvm::Constant>(call->getArgOperand(0)) ||
         llvm::is_contained({id::amdgcn_wave_reduce_add, id::amdgcn_wave_reduce_sub,
                             id::amdgcn_wave_reduce_xor, id::amdgcn_wave_reduce_fadd,
                             id::amdgcn_wave_reduce_fsub},
                            call->getIntrinsicID());
}

// The other ways into the folder of calls are wrapped in instruction_folds.
WAVEJIT_WRAP(bool, can_fold_call, (const llvm::CallBase*, const llvm::Function*),
             "_ZN4llvm21canConstantFoldCallToEPKNS_8CallBaseEPKNS_8FunctionE");

bool can_fold_call(const llvm::CallBase* call, const llvm::Function* callee) {
  return !depends_on_lanes(call) && stock_can_fold_call(call, callee);
}

}  // namespace wavejit::mends
