#include "codegen/read/local_debug_nodes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>

namespace wavejit {
namespace {

/// Every function's debug record. The module is not verified yet, so this trusts no node's type.
std::vector<llvm::DISubprogram*> subprograms_in(llvm::Module& module) {
  llvm::SetVector<llvm::MDNode*> nodes;
  const auto add = [&](llvm::Metadata* it) {
    if (auto* node = llvm::dyn_cast_or_null<llvm::MDNode>(it)) nodes.insert(node);
  };
  for (llvm::Function& function : module) {
    add(function.getMetadata(llvm::LLVMContext::MD_dbg));
    for (llvm::Instruction& instruction : llvm::instructions(function))
      add(instruction.getDebugLoc().getAsMDNode());
  }
  std::vector<llvm::DISubprogram*> subprograms;
  for (std::size_t visited = 0; visited != nodes.size();) {  // which grows meanwhile
    llvm::MDNode* node = nodes[visited++];
    if (auto* subprogram = llvm::dyn_cast<llvm::DISubprogram>(node))
      subprograms.push_back(subprogram);
    for (llvm::Metadata* operand : node->operands()) add(operand);
  }
  return subprograms;
}

}  // namespace

void move_local_debug_nodes(llvm::Module& module) {
  if (module.getNamedMetadata("llvm.dbg.cu") == nullptr) return;
  for (llvm::DISubprogram* function : subprograms_in(module)) {
    const auto* listed = llvm::dyn_cast_or_null<llvm::MDTuple>(function->getRawRetainedNodes());
    auto* unit = llvm::dyn_cast_or_null<llvm::DICompileUnit>(function->getRawUnit());
    if (listed == nullptr || unit == nullptr || !function->isDistinct()) continue;
    llvm::SmallVector<llvm::Metadata*> kept;
    llvm::SmallVector<llvm::Metadata*> statics;
    for (llvm::Metadata* node : listed->operands()) {
      if (llvm::isa_and_nonnull<llvm::DIGlobalVariableExpression>(node))
        statics.push_back(node);
      else if (!llvm::isa_and_nonnull<llvm::DIType>(node))
        kept.push_back(node);
    }
    if (kept.size() == listed->getNumOperands()) continue;
    function->replaceRetainedNodes(llvm::MDTuple::get(module.getContext(), kept));
    if (const auto* own = llvm::dyn_cast_or_null<llvm::MDTuple>(unit->getRawGlobalVariables()))
      llvm::append_range(statics, own->operands());
    unit->replaceGlobalVariables(llvm::MDTuple::get(module.getContext(), statics));
  }
}

}  // namespace wavejit
