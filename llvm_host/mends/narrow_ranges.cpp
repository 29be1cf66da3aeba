// A function that returns an `i8` may leave anything in the rest of the register. If the result
// has a `range`, LLVM takes the whole register to lie in it.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::SDValue, widen_assertion,
             (const void*, llvm::SDNode*, llvm::TargetLowering::DAGCombinerInfo&),
             "_ZNK4llvm20AMDGPUTargetLowering25performAssertSZExtCombineEPNS_6SDNodeERNS_"
             "14TargetLowering15DAGCombinerInfoE");

llvm::SDValue widen_assertion(const void* lowering, llvm::SDNode* assertion,
                              llvm::TargetLowering::DAGCombinerInfo& combiner) {
  const llvm::SDValue narrow = assertion->getOperand(0);
  if (assertion->getOpcode() == llvm::ISD::AssertZext &&
      narrow.getOpcode() == llvm::ISD::TRUNCATE &&
      combiner.DAG.computeKnownBits(narrow.getOperand(0)).countMaxActiveBits() >
          narrow.getScalarValueSizeInBits())
    return {};
  return stock_widen_assertion(lowering, assertion, combiner);
}

}  // namespace wavejit::mends
