// LLVM builds a pair of halves whose second is zero by masking the first, and takes -0.0 for such a
// zero too. As a pair of integers it keeps its sign.
#include "llvm_host/mends/mends.h"

#include <llvm/CodeGen/SelectionDAG.h>

namespace wavejit::mends {

void keep_negative_zero(llvm::SDNode& node, llvm::SelectionDAG& dag) {
  if (node.getOpcode() != llvm::ISD::BUILD_VECTOR || node.getValueType(0) != llvm::MVT::v2f16 ||
      llvm::isa<llvm::ConstantFPSDNode>(node.getOperand(0)))
    return;
  const auto* second = llvm::dyn_cast<llvm::ConstantFPSDNode>(node.getOperand(1));
  if (second == nullptr || !second->getValueAPF().isNegZero()) return;
  const llvm::SDLoc place(&node);
  const llvm::SDValue pair = dag.getBuildVector(llvm::MVT::v2i16, place,
                                                {dag.getBitcast(llvm::MVT::i16, node.getOperand(0)),
                                                 dag.getConstant(0x8000, place, llvm::MVT::i16)});
  dag.ReplaceAllUsesWith(llvm::SDValue(&node, 0), dag.getBitcast(llvm::MVT::v2f16, pair));
  dag.RemoveDeadNode(&node);
}

}  // namespace wavejit::mends
