// To order a new load like an old one, LLVM joins their chains, and for a moment lets the join
// depend on itself. If the two were joined before, it can then recurse for ever. A chain that has
// not been joined yet is given to it in that case.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/SelectionDAG.h>

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::SDValue, order_alike, (llvm::SelectionDAG&, llvm::SDValue, llvm::SDValue),
             "_ZN4llvm12SelectionDAG28makeEquivalentMemoryOrderingENS_7SDValueES1_");
WAVEJIT_WRAP(llvm::SDValue, order_like_load,
             (llvm::SelectionDAG&, llvm::LoadSDNode*, llvm::SDValue),
             "_ZN4llvm12SelectionDAG28makeEquivalentMemoryOrderingEPNS_10LoadSDNodeENS_7SDValueE");

llvm::SDValue order_alike(llvm::SelectionDAG& dag, llvm::SDValue old_chain, llvm::SDValue chain) {
  constexpr unsigned join = llvm::ISD::TokenFactor;
  // A join of two equal chains would be folded to that chain.
  while (dag.doesNodeExist(join, dag.getVTList(llvm::MVT::Other), {old_chain, chain}))
    chain = dag.getNode(join, llvm::SDLoc(chain), llvm::MVT::Other, {chain, chain, chain});
  return stock_order_alike(dag, old_chain, chain);
}

/// LLVM's own jumps past the wrap above. A load's second result is its chain.
llvm::SDValue order_like_load(llvm::SelectionDAG& dag, llvm::LoadSDNode* old, llvm::SDValue load) {
  return order_alike(dag, llvm::SDValue(old, 1), load.getValue(1));
}

}  // namespace wavejit::mends
