// A select can set, clear or flip the top bit of a source by a modifier. To use that on an element
// of a `<2 x i32>`, LLVM makes a node too late to select it, and crashes. The mask is applied to
// the element here first.
#include "llvm_host/mends/mends.h"

#include <llvm/CodeGen/SelectionDAG.h>

namespace wavejit::mends {

void mask_selected_element(llvm::SDNode& node, llvm::SelectionDAG& dag) {
  namespace isd = llvm::ISD;
  if (node.getOpcode() != isd::EXTRACT_VECTOR_ELT) return;
  const llvm::SDValue pair = node.getOperand(0);
  if (pair.getValueType() != llvm::MVT::v2i32 || !isd::isBitwiseLogicOp(pair.getOpcode()) ||
      pair.getOperand(0).getOpcode() == isd::BUILD_VECTOR)
    return;
  const llvm::ConstantSDNode* mask = llvm::isConstOrConstSplat(pair.getOperand(1));
  const auto selects = [](const llvm::SDNode* user) { return user->getOpcode() == isd::SELECT; };
  if (mask == nullptr ||
      mask->getZExtValue() != (pair.getOpcode() == isd::AND ? 0x7fffffffU : 0x80000000U) ||
      llvm::none_of(node.users(), selects))
    return;
  const llvm::SDLoc place(&node);
  const llvm::SDValue element = dag.getNode(isd::EXTRACT_VECTOR_ELT, place, llvm::MVT::i32,
                                            pair.getOperand(0), node.getOperand(1));
  dag.ReplaceAllUsesWith(
      llvm::SDValue(&node, 0),
      dag.getNode(pair.getOpcode(), place, llvm::MVT::i32, element,
                  dag.getConstant(mask->getAPIntValue(), place, llvm::MVT::i32)));
  dag.RemoveDeadNode(&node);
}

}  // namespace wavejit::mends
