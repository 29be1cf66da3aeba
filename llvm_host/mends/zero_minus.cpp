// LLVM selects `0 - x` as the negation of an operand. For x = 0 that is -0, where the difference is
// +0, so `(0 - x) * y` has the wrong sign. The subtraction is hidden from users that could tell.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/opaque.h"

namespace wavejit::mends {

void hide_subtraction_from_zero(llvm::SDNode& node, llvm::SelectionDAG& dag) {
  if (node.getOpcode() != llvm::ISD::FSUB || node.getFlags().hasNoSignedZeros() ||
      !llvm::isNullFPConstant(node.getOperand(0)))
    return;
  hide(node, dag, [](const llvm::SDNode& user) {
    return !llvm::is_contained(
        {llvm::ISD::STORE, llvm::ISD::CopyToReg, llvm::ISD::SETCC, llvm::ISD::BITCAST},
        user.getOpcode());
  });
}

}  // namespace wavejit::mends
