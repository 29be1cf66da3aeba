// LLVM looks through conversions for the sign of a `copysign`, and then cannot select one of a half
// with the sign of a bfloat, or the reverse. Both have their sign in the same bit.
#include "llvm_host/mends/mends.h"

#include <llvm/CodeGen/SelectionDAG.h>

namespace wavejit::mends {

void match_sign_type(llvm::SDNode& node, llvm::SelectionDAG& dag) {
  if (node.getOpcode() != llvm::ISD::FCOPYSIGN) return;
  const llvm::EVT type = node.getValueType(0);
  const llvm::SDValue sign = node.getOperand(1);
  if (sign.getValueType() == type || !sign.getValueType().bitsEq(type)) return;
  llvm::SDNode* updated =
      dag.UpdateNodeOperands(&node, node.getOperand(0), dag.getBitcast(type, sign));
  if (updated != &node) dag.ReplaceAllUsesWith(&node, updated);
}

}  // namespace wavejit::mends
