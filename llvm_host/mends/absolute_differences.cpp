// Where `a - b` cannot wrap, LLVM makes the unsigned distance of the two `abs(a - b)`. That negates
// a distance whose top bit is set. The difference alone is right.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/SelectionDAG.h>

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::SDValue, expand_distance, (const void*, llvm::SDNode*, llvm::SelectionDAG&),
             "_ZNK4llvm14TargetLowering9expandABDEPNS_6SDNodeERNS_12SelectionDAGE");

llvm::SDValue expand_distance(const void* lowering, llvm::SDNode* node, llvm::SelectionDAG& dag) {
  const llvm::SDValue distance = stock_expand_distance(lowering, node, dag);
  if (node->getOpcode() != llvm::ISD::ABDU || !distance || distance.getOpcode() != llvm::ISD::ABS ||
      (dag.SignBitIsZero(node->getOperand(0)) && dag.SignBitIsZero(node->getOperand(1))))
    return distance;
  return distance.getOperand(0);
}

}  // namespace wavejit::mends
