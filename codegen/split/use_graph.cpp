#include "codegen/split/use_graph.h"

#include "codegen/ir/globals.h"
#include "codegen/ir/queries.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

namespace wavejit {
namespace {

using llvm::dyn_cast;
using llvm::GlobalValue;
using llvm::GlobalVariable;

/// A callee this large is compiled once, even though that ties its callers together. A copy of a
/// local one would have a single caller, and LLVM inlines such a function whatever its size.
constexpr std::uint64_t most_copied_instructions = 2000;

void add_uses(llvm::Value& value, UseNode& node, llvm::SmallPtrSetImpl<llvm::Value*>& seen) {
  if (auto* global = dyn_cast<GlobalValue>(&value)) {
    node.uses.insert(global);
    node.indirect = node.indirect || llvm::isa<llvm::Function>(global);
    return;
  }
  auto* constant = dyn_cast<llvm::Constant>(&value);
  if (constant == nullptr || constant->getNumOperands() == 0 || !seen.insert(constant).second)
    return;
  for (llvm::Value* operand : constant->operands()) add_uses(*operand, node, seen);
}

UseNode describe_value(llvm::Function& function) {
  UseNode node;
  llvm::SmallPtrSet<llvm::Value*, 16> seen;
  for (llvm::Value* extra : function.operands())  // personality, prefix and prologue
    add_uses(*extra, node, seen);
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    ++node.instructions;
    const auto* call = dyn_cast<llvm::CallBase>(&instruction);
    llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (call != nullptr && callee == nullptr && !call->isInlineAsm())
      node.indirect = node.calls_indirectly = true;
    for (const llvm::Use& operand : instruction.operands()) {
      if (callee != nullptr && call->isCallee(&operand))
        node.uses.insert(callee);
      else
        add_uses(*operand, node, seen);
    }
    for (llvm::Function* listed : listed_callees(instruction)) add_uses(*listed, node, seen);
  }
  const bool stays_a_call =
      function.hasFnAttribute(llvm::Attribute::NoInline) ||
      (function.hasLocalLinkage() && !function.hasFnAttribute(llvm::Attribute::AlwaysInline));
  if (is_kernel(function) || (stays_a_call && node.instructions > most_copied_instructions))
    node.role = Role::pinned;
  return node;
}

UseNode describe_value(GlobalVariable& variable, bool visible) {
  UseNode node{.visible = visible};
  if (!variable.hasInitializer()) return node;
  llvm::SmallPtrSet<llvm::Value*, 16> seen;
  add_uses(*variable.getInitializer(), node, seen);
  if (is_lds(variable) || variable.hasAvailableExternallyLinkage()) return node;

  const Access access = visible ? Access{.written = true} : access_to(variable);
  if (!access.written && !access.escapes && !variable.isExternallyInitialized())
    variable.setConstant(true);
  const bool constant = variable.isConstant() && !variable.isExternallyInitialized();
  if (!visible && is_small_constant(variable) &&
      (!access.escapes || variable.hasAtLeastLocalUnnamedAddr()))
    node.role = Role::copied;
  // Only with every user in sight can O3 prove that nothing writes through an escaped address.
  else if (!node.uses.empty() || (!constant && !access.written))
    node.role = Role::pinned;
  else
    node.role = visible ? Role::exported : Role::movable;
  return node;
}

}  // namespace

UseGraph describe_uses(llvm::Module& module, const llvm::DenseSet<const GlobalValue*>& kept) {
  llvm::DenseSet<const GlobalValue*> aliased;
  for (const llvm::GlobalAlias& alias : module.aliases()) aliased.insert(alias.getAliaseeObject());
  UseGraph graph;
  for (const llvm::GlobalIFunc& resolved : module.ifuncs()) graph[&resolved];
  for (llvm::Function& function : module) graph[&function] = describe_value(function);
  for (GlobalVariable& variable : module.globals()) {
    graph[&variable] =
        describe_value(variable, !variable.isDiscardableIfUnused() || is_exported(variable) ||
                                     kept.contains(&variable) || aliased.contains(&variable));
  }
  return graph;
}

std::vector<GlobalValue*> reach(const UseGraph& graph, llvm::ArrayRef<GlobalValue*> roots) {
  GlobalSet reached(roots.begin(), roots.end());
  for (std::size_t i = 0; i < reached.size(); ++i) reached.insert_range(graph.at(reached[i]).uses);
  return reached.takeVector();
}

bool is_small_constant(const GlobalVariable& variable) {
  constexpr std::uint64_t most_bytes = 65'536;
  return variable.isConstant() && !variable.isExternallyInitialized() &&
         variable.getDataLayout().getTypeAllocSize(variable.getValueType()) <= most_bytes;
}

}  // namespace wavejit
