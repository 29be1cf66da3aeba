// LLVM builds a pair of halves or bfloats of which one is zero by a mask or a shift of the other,
// and takes -0.0 for such a zero too. As a pair of integers it keeps its sign.
#include "llvm_host/mends/mends.h"

#include <llvm/CodeGen/SelectionDAG.h>

#include <array>

namespace wavejit::mends {

void keep_negative_zero(llvm::SDNode& node, llvm::SelectionDAG& dag) {
  if (node.getOpcode() != llvm::ISD::BUILD_VECTOR) return;
  const llvm::EVT type = node.getValueType(0);
  if (type != llvm::MVT::v2f16 && type != llvm::MVT::v2bf16) return;
  const auto* first = llvm::dyn_cast<llvm::ConstantFPSDNode>(node.getOperand(0));
  const auto* second = llvm::dyn_cast<llvm::ConstantFPSDNode>(node.getOperand(1));
  if ((first == nullptr) == (second == nullptr) ||
      !(first != nullptr ? first : second)->getValueAPF().isNegZero())
    return;
  const llvm::SDLoc place(&node);
  std::array<llvm::SDValue, 2> words;
  words.fill(dag.getConstant(0x8000, place, llvm::MVT::i16));
  const unsigned other = first != nullptr ? 1 : 0;
  words[other] = dag.getBitcast(llvm::MVT::i16, node.getOperand(other));
  const llvm::SDValue pair = dag.getBuildVector(llvm::MVT::v2i16, place, words);
  dag.ReplaceAllUsesWith(llvm::SDValue(&node, 0), dag.getBitcast(type, pair));
  dag.RemoveDeadNode(&node);
}

}  // namespace wavejit::mends
