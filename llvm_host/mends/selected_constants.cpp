// To save a register, LLVM turns `x != K ? y : K` into `x != K ? y : x`. With the ordered
// comparison a NaN takes the second arm too, and so comes out in place of K. The fold stays where
// no NaN can.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>

namespace wavejit::mends {

using Combiner = llvm::TargetLowering::DAGCombinerInfo;
using llvm::SDValue;

WAVEJIT_WRAP(SDValue, combine_select, (const llvm::TargetLowering&, llvm::SDNode*, Combiner&),
             "_ZNK4llvm16SITargetLowering20performSelectCombineEPNS_6SDNodeERNS_"
             "14TargetLowering15DAGCombinerInfoE");

SDValue combine_select(const llvm::TargetLowering& lowering, llvm::SDNode* select,
                       Combiner& combiner) {
  const SDValue test = select->getOperand(0);
  if (test.getOpcode() == llvm::ISD::SETCC && !test->getFlags().hasNoNaNs() &&
      llvm::cast<llvm::CondCodeSDNode>(test.getOperand(2))->get() == llvm::ISD::SETONE &&
      !(combiner.DAG.isKnownNeverNaN(test.getOperand(0)) &&
        combiner.DAG.isKnownNeverNaN(test.getOperand(1))))
    return {};
  return stock_combine_select(lowering, select, combiner);
}

}  // namespace wavejit::mends
