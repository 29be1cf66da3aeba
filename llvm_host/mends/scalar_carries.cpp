// In a 128-bit sum whose lower half is the same for all lanes and whose upper half is not, LLVM
// leaves the carry in SCC and looks for it in VCC. Here the lanes compute the lower half too.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/varying_nodes.h"

#include <llvm/CodeGen/SelectionDAG.h>

namespace wavejit::mends {
namespace {

bool takes_carry(const llvm::SDNode& node) {
  return node.getOpcode() == llvm::ISD::ADDE || node.getOpcode() == llvm::ISD::SUBE;
}

}  // namespace

bool carries_into_lanes(const llvm::SDNode& node) {
  if (!takes_carry(node) && node.getOpcode() != llvm::ISD::ADDC &&
      node.getOpcode() != llvm::ISD::SUBC)
    return false;
  const llvm::SDNode* upper = node.getGluedUser();
  return upper != nullptr && upper->isDivergent();
}

void carry_in_lanes(llvm::SDNode& node, llvm::SelectionDAG& dag) {
  if (!takes_carry(node) || !node.isDivergent()) return;
  for (llvm::SDNode* lower = node.getGluedNode(); lower != nullptr; lower = lower->getGluedNode())
    dag.updateDivergence(lower);
}

}  // namespace wavejit::mends
