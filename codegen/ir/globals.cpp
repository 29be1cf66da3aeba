#include "codegen/ir/globals.h"

#include "codegen/ir/queries.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace wavejit {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// Notes what one use does, and returns the value that carries the address on, if any.
const llvm::Value* follow(const llvm::Use& use, Access& access) {
  const llvm::User* user = use.getUser();
  if (isa<llvm::GEPOperator, llvm::AddrSpaceCastOperator, llvm::BitCastOperator, llvm::PHINode,
          llvm::SelectInst>(user))
    return user;
  if (const auto* load = dyn_cast<llvm::LoadInst>(user)) {
    access.escapes = access.escapes || !load->isSimple();
  } else if (isa<llvm::StoreInst>(user)) {
    (use.getOperandNo() == 1 ? access.written : access.escapes) = true;
  } else if (isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(user)) {
    (use.getOperandNo() == 0 ? access.written : access.escapes) = true;
  } else if (isa<llvm::MemIntrinsic>(user)) {
    access.written = access.written || use.getOperandNo() == 0;
  } else if (const auto* call = dyn_cast<llvm::CallBase>(user)) {
    const llvm::Function* callee = call->getCalledFunction();
    if (callee != nullptr && !callee->isDeclaration() && use.getOperandNo() < callee->arg_size())
      return callee->getArg(use.getOperandNo());
    access.escapes = true;
  } else {
    access.escapes = true;
  }
  return nullptr;
}

bool is_compilation_unit_id(const llvm::Value& value) {
  return value.getName().starts_with("__hip_cuid_");
}

/// A table that only dead functions use would be exported or not as those are compiled or dropped.
void hide_unreached_tables(llvm::Module& module) {
  const auto is_table = [](const llvm::GlobalVariable& it) {
    return it.hasLinkOnceLinkage() && is_exported(it);
  };
  if (llvm::none_of(module.globals(), is_table)) return;
  llvm::SetVector<llvm::GlobalObject*> reached;
  for (llvm::GlobalValue& value : module.global_values())
    if (is_kernel(value) || (!isa<llvm::Function>(value) && !value.isDiscardableIfUnused()))
      reached.insert(const_cast<llvm::GlobalObject*>(value.getAliaseeObject()));
  for (std::size_t i = 0; i < reached.size(); ++i)
    if (reached[i] != nullptr)
      for (const llvm::GlobalValue* used : globals_used_by(*reached[i]))
        reached.insert(const_cast<llvm::GlobalObject*>(used->getAliaseeObject()));
  for (llvm::GlobalVariable& variable : module.globals())
    if (is_table(variable) && !reached.contains(&variable))
      variable.setVisibility(llvm::GlobalValue::HiddenVisibility);
}

}  // namespace

Access access_to(const llvm::GlobalVariable& variable) {
  // Giving up is safe, and keeps many variables that share a large callee from taking squared time.
  constexpr std::size_t most_followed = 10'000;
  Access access;
  llvm::SmallSetVector<const llvm::Value*, 16> addresses;
  addresses.insert(&variable);
  for (std::size_t i = 0; i < addresses.size() && !access.written; ++i) {
    if (i == most_followed) return {.escapes = true};
    for (const llvm::Use& use : addresses[i]->uses())
      if (const llvm::Value* next = follow(use, access)) addresses.insert(next);
  }
  return access;
}

bool is_exported(const llvm::GlobalValue& value) {
  return !value.isDeclarationForLinker() && !value.hasLocalLinkage() &&
         !value.hasHiddenVisibility() && !is_lds(value) && value.hasName() &&
         !value.getName().starts_with(".L");
}

void keep_exported_variables(llvm::Module& module) {
  llvm::SmallVector<llvm::GlobalValue*> listed;
  for (const bool compiler_only : {false, true})
    llvm::collectUsedGlobalVariables(module, listed, compiler_only);
  const llvm::SmallPtrSet<llvm::GlobalValue*, 8> used(llvm::from_range, listed);
  for (llvm::GlobalValue& value : module.global_values()) {
    if (!value.hasLinkOnceLinkage() || !is_exported(value)) continue;
    const auto* variable = llvm::dyn_cast_or_null<llvm::GlobalVariable>(value.getAliaseeObject());
    if (variable == nullptr || !variable->hasInitializer()) continue;
    // An unused virtual table would keep all its functions alive.
    const bool holds_addresses =
        variable == &value && variable->getInitializer()->needsRelocation();
    if (!holds_addresses || used.contains(&value))
      value.setLinkage(llvm::GlobalValue::getWeakLinkage(value.hasLinkOnceODRLinkage()));
  }
  hide_unreached_tables(module);
}

void drop_compilation_unit_ids(llvm::Module& module) {
  if (llvm::none_of(module.globals(), is_compilation_unit_id)) return;
  llvm::removeFromUsedLists(module, [](llvm::Constant* it) { return is_compilation_unit_id(*it); });
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    if (!is_compilation_unit_id(variable)) continue;
    variable.removeDeadConstantUsers();
    if (variable.use_empty()) variable.eraseFromParent();
  }
}

llvm::DenseSet<const llvm::GlobalValue*> take_used_lists(llvm::Module& module) {
  llvm::SmallVector<llvm::GlobalValue*> used;
  for (const bool compiler_only : {false, true})
    if (auto* list = llvm::collectUsedGlobalVariables(module, used, compiler_only))
      list->eraseFromParent();
  for (const llvm::GlobalValue* value : used) value->removeDeadConstantUsers();
  return {used.begin(), used.end()};
}

void bypass_aliases(llvm::Module& module) {
  for (llvm::GlobalAlias& alias : module.aliases()) alias.replaceAllUsesWith(alias.getAliasee());
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    const llvm::GlobalObject* target = alias.getAliaseeObject();
    if (!alias.isDiscardableIfUnused() && llvm::isa_and_nonnull<llvm::GlobalVariable>(target))
      continue;
    alias.eraseFromParent();
    if (target != nullptr) target->removeDeadConstantUsers();
  }
}

}  // namespace wavejit
