#include "codegen/unit/distinct_buffers.h"

#include "codegen/ir/attributes.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Passes/PassBuilder.h>

namespace wavejit {
namespace {

using Scopes = llvm::SmallMapVector<const llvm::Value*, llvm::Metadata*, 8>;

/// Named scopes, so that each run of the pass finds the same ones.
Scopes scopes_of(llvm::Function& kernel) {
  Scopes scopes;
  llvm::MDBuilder builder(kernel.getContext());
  for (const llvm::Argument& argument : kernel.args()) {
    if (!argument.hasAttribute(attributes::distinct_buffer)) continue;
    scopes[&argument] =
        builder.createAliasScope(std::to_string(argument.getArgNo()),
                                 builder.createAliasScopeDomain(attributes::distinct_buffer));
  }
  return scopes;
}

void add_scopes(llvm::Instruction& access, unsigned kind, llvm::ArrayRef<llvm::Metadata*> scopes) {
  if (scopes.empty()) return;
  access.setMetadata(kind,
                     llvm::MDNode::concatenate(access.getMetadata(kind),
                                               llvm::MDNode::get(access.getContext(), scopes)));
}

struct ScopePass : llvm::PassInfoMixin<ScopePass> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager&) {
    const Scopes scopes = scopes_of(function);
    if (scopes.empty()) return llvm::PreservedAnalyses::all();
    for (llvm::Instruction& access : llvm::instructions(function)) {
      const llvm::Value* address = llvm::getLoadStorePointerOperand(&access);
      if (address == nullptr || access.isAtomic() || access.isVolatile()) continue;
      llvm::SmallVector<const llvm::Value*> buffers;
      llvm::getUnderlyingObjects(address, buffers);
      if (!llvm::all_of(buffers, llvm::IsaPred<llvm::Argument>)) continue;
      llvm::SmallVector<llvm::Metadata*> own;
      llvm::SmallVector<llvm::Metadata*> others;
      for (const auto& [buffer, scope] : scopes)
        (llvm::is_contained(buffers, buffer) ? own : others).push_back(scope);
      if (own.size() == buffers.size()) add_scopes(access, llvm::LLVMContext::MD_alias_scope, own);
      add_scopes(access, llvm::LLVMContext::MD_noalias, others);
    }
    return llvm::PreservedAnalyses::allInSet<llvm::CFGAnalyses>();
  }
};

}  // namespace

void add_distinct_buffer_scopes(llvm::PassBuilder& builder) {
  // Each inlining brings new accesses into sight.
  builder.registerPeepholeEPCallback([](llvm::FunctionPassManager& passes,
                                        llvm::OptimizationLevel) { passes.addPass(ScopePass()); });
}

}  // namespace wavejit
