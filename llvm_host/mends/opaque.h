// Ways to keep LLVM from seeing through a value, at no cost in the code.
#pragma once

#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/IR/IRBuilder.h>

namespace wavejit::mends {

/// For the passes of the back end, which keep `llvm.expect` until they build the graph.
inline llvm::CallInst* opaque(llvm::IRBuilder<>& builder, llvm::Value* integer) {
  return builder.CreateIntrinsic(llvm::Intrinsic::expect, {integer->getType()},
                                 {integer, llvm::Constant::getNullValue(integer->getType())});
}

/// Keeps the selection of the users that `hides_from` picks from folding `node` into them.
inline void hide(llvm::SDNode& node, llvm::SelectionDAG& dag,
                 llvm::function_ref<bool(const llvm::SDNode&)> hides_from) {
  const llvm::SDValue value(&node, 0);
  for (llvm::SDNode* user : llvm::to_vector(node.users())) {
    if (user->getOpcode() == llvm::ISD::DELETED_NODE || !hides_from(*user)) continue;
    const llvm::SDValue copy(dag.getMachineNode(llvm::TargetOpcode::COPY, llvm::SDLoc(&node),
                                                value.getValueType(), value),
                             0);
    llvm::SmallVector<llvm::SDValue> operands(user->op_values());
    llvm::replace(operands, value, copy);
    llvm::SDNode* updated = dag.UpdateNodeOperands(user, operands);
    if (updated != user) dag.ReplaceAllUsesWith(user, updated);
  }
}

}  // namespace wavejit::mends
