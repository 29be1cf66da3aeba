// LLVM drops the extraction of a value's low bits if the others are copies of its sign. For an
// unsigned field they must be zeros: `ubfe(x, 0, 31)` kept the top bit.
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/TargetLowering.h>

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::SDValue, combine_fields,
             (const void*, llvm::SDNode*, llvm::TargetLowering::DAGCombinerInfo&),
             "_ZNK4llvm20AMDGPUTargetLowering17PerformDAGCombineEPNS_6SDNodeERNS_"
             "14TargetLowering15DAGCombinerInfoE");

llvm::SDValue combine_fields(const void* lowering, llvm::SDNode* node,
                             llvm::TargetLowering::DAGCombinerInfo& combiner) {
  llvm::SelectionDAG& dag = combiner.DAG;
  if (node->getNumOperands() == 3 && llvm::isa<llvm::ConstantSDNode>(node->getOperand(1)) &&
      llvm::isa<llvm::ConstantSDNode>(node->getOperand(2)) &&
      node->getConstantOperandAPInt(1).countr_zero() >= 5 && is_node(*node, "BFE_U32", dag)) {
    const llvm::SDLoc place(node);
    const auto mask = llvm::maskTrailingOnes<std::uint32_t>(node->getConstantOperandVal(2) % 32);
    return dag.getNode(llvm::ISD::AND, place, llvm::MVT::i32, node->getOperand(0),
                       dag.getConstant(mask, place, llvm::MVT::i32));
  }
  return stock_combine_fields(lowering, node, combiner);
}

}  // namespace wavejit::mends
