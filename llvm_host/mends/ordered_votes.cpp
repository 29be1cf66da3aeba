// For the ballot of `fcmp one`, LLVM selects v_cmp_neq, which is also true of NaN. This asks for
// the lanes that are less, and for those that are greater.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

namespace wavejit::mends {

void split_ordered_vote(llvm::SDNode& node, llvm::SelectionDAG& dag) {
  if (!node.isTargetOpcode() || node.getNumOperands() != 3) return;
  const auto* test = llvm::dyn_cast<llvm::CondCodeSDNode>(node.getOperand(2));
  if (test == nullptr || test->get() != llvm::ISD::SETONE || !is_node(node, "SETCC", dag)) return;
  const llvm::SDLoc place(&node);
  const llvm::EVT mask = node.getValueType(0);
  const auto lanes = [&](llvm::ISD::CondCode order) {
    return dag.getNode(node.getOpcode(), place, mask, node.getOperand(0), node.getOperand(1),
                       dag.getCondCode(order));
  };
  dag.ReplaceAllUsesWith(
      llvm::SDValue(&node, 0),
      dag.getNode(llvm::ISD::OR, place, mask, lanes(llvm::ISD::SETOLT), lanes(llvm::ISD::SETOGT)));
  dag.RemoveDeadNode(&node);
}

}  // namespace wavejit::mends
