// LLVM folds `(x + y) + carry` into one add with carry, and likewise for a borrow. The sum is the
// same, but the carry out then counts that `x + y` wrapped. The fold stays where nothing reads it.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/TargetLowering.h>

namespace wavejit::mends {

using Combiner = llvm::TargetLowering::DAGCombinerInfo;

WAVEJIT_WRAP(llvm::SDValue, combine_carry, (const llvm::TargetLowering&, llvm::SDNode*, Combiner&),
             "_ZNK4llvm16SITargetLowering30performAddCarrySubCarryCombineEPNS_6SDNodeERNS_"
             "14TargetLowering15DAGCombinerInfoE");

llvm::SDValue combine_carry(const llvm::TargetLowering& lowering, llvm::SDNode* sum,
                            Combiner& combiner) {
  return sum->hasAnyUseOfValue(1) ? llvm::SDValue() : stock_combine_carry(lowering, sum, combiner);
}

}  // namespace wavejit::mends
