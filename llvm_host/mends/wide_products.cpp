// A 24-bit product ignores the upper bits of its factors, so LLVM drops their masks. It then
// selects a 64-bit sum of one as v_mad_u64_u32, which ignores nothing. `zext(a & 0xffffff) * zext(b
// & 0xffffff) + c` shows it. This puts the masks back.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/Support/KnownBits.h>

namespace wavejit::mends {

void mask_wide_product(llvm::SDNode& node, llvm::SelectionDAG& dag) {
  if (!node.isTargetOpcode() || node.getValueType(0) != llvm::MVT::i64 ||
      !is_node(node, "MUL_U24", dag) ||
      llvm::none_of(node.users(), [](const llvm::SDNode* user) { return user->isAnyAdd(); }))
    return;
  const auto masked = [&](llvm::SDValue factor) {
    if (dag.computeKnownBits(factor).countMaxActiveBits() <= 24) return factor;
    return dag.getZeroExtendInReg(factor, llvm::SDLoc(&node),
                                  llvm::EVT::getIntegerVT(*dag.getContext(), 24));
  };
  const llvm::SDValue first = masked(node.getOperand(0));
  const llvm::SDValue second = masked(node.getOperand(1));
  llvm::SDNode* updated = dag.UpdateNodeOperands(&node, first, second);
  if (updated != &node) dag.ReplaceAllUsesWith(&node, updated);
}

}  // namespace wavejit::mends
