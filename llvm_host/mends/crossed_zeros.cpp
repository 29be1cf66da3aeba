// `min(max(x, low), high)` becomes a median if `low` is not above `high`. LLVM takes +0 and -0 for
// equal there, so `minimum(maximum(x, +0), -0)`, which is -0, could give +0.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/SelectionDAG.h>

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::SDValue, combine_median,
             (const void*, llvm::SelectionDAG&, const llvm::SDLoc&, llvm::SDValue, llvm::SDValue),
             "_ZNK4llvm16SITargetLowering23performFPMed3ImmCombineERNS_12SelectionDAGERKNS_"
             "5SDLocENS_7SDValueES6_");

llvm::SDValue combine_median(const void* lowering, llvm::SelectionDAG& dag,
                             const llvm::SDLoc& place, llvm::SDValue maximum, llvm::SDValue high) {
  const llvm::ConstantFPSDNode* lower = llvm::isConstOrConstSplatFP(maximum.getOperand(1));
  const llvm::ConstantFPSDNode* upper = llvm::isConstOrConstSplatFP(high);
  if (lower != nullptr && upper != nullptr && lower->getValueAPF().isPosZero() &&
      upper->getValueAPF().isNegZero())
    return {};
  return stock_combine_median(lowering, dag, place, maximum, high);
}

}  // namespace wavejit::mends
