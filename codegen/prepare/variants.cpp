#include "codegen/prepare/variants.h"

#include "codegen/ir/globals.h"
#include "codegen/ir/queries.h"
#include "support/text.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

namespace wavejit {
namespace {

using llvm::dyn_cast;
using llvm::GlobalObject;
using llvm::GlobalVariable;
using Objects = llvm::SetVector<GlobalObject*>;

const auto remap_flags = llvm::RF_NoModuleLevelChanges | llvm::RF_IgnoreMissingLocals;

/// The roots and the definitions that they use, at any depth, short of other kernels and `fixed`.
Objects reach(llvm::ArrayRef<GlobalObject*> roots, const Objects& fixed = {}) {
  Objects reached(roots.begin(), roots.end());
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (llvm::GlobalValue* used : globals_used_by(*reached[i])) {
      GlobalObject* object = used->getAliaseeObject();
      if (object != nullptr && !object->isDeclaration() && !is_kernel(*object) &&
          !fixed.contains(object))
        reached.insert(object);
    }
  }
  return reached;
}

bool leads_to_code(GlobalVariable& variable) {
  return variable.getInitializer()->needsRelocation() &&
         llvm::any_of(reach({&variable}), llvm::IsaPred<llvm::Function>);
}

bool can_be_copied(const GlobalObject& object) {
  if (const auto* function = dyn_cast<llvm::Function>(&object))
    return !function->hasFnAttribute(llvm::Attribute::NoDuplicate);
  const auto& variable = llvm::cast<GlobalVariable>(object);
  if (variable.isExternallyInitialized()) return false;
  if (variable.isConstant()) return true;
  const Access access = access_to(variable);
  return variable.hasLocalLinkage() && !access.written && !access.escapes;
}

bool is_or_leads_to_code(GlobalObject& object) {
  auto* variable = dyn_cast<GlobalVariable>(&object);
  return variable == nullptr || leads_to_code(*variable);
}

GlobalObject* copy(GlobalObject& original, const llvm::Function& kernel) {
  GlobalObject* made = nullptr;
  if (auto* function = dyn_cast<llvm::Function>(&original)) {
    llvm::ValueToValueMapTy values;
    made = llvm::CloneFunction(function, values);
  } else {
    auto& table = llvm::cast<GlobalVariable>(original);
    auto* own = new GlobalVariable(*table.getParent(), table.getValueType(), true,
                                   table.getLinkage(), table.getInitializer(), "", nullptr,
                                   GlobalVariable::NotThreadLocal, table.getAddressSpace());
    own->setAlignment(table.getAlign());
    made = own;
  }
  made->setName(original.getName() + "." + kernel.getName());
  made->setLinkage(llvm::GlobalValue::InternalLinkage);
  made->setComdat(nullptr);
  return made;
}

}  // namespace

void remap_globals(llvm::Function& function, llvm::ValueToValueMapTy& map) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    for (llvm::Use& operand : instruction.operands())
      if (const auto* constant = dyn_cast<llvm::Constant>(operand);
          constant != nullptr && !llvm::isa<llvm::ConstantData>(constant))
        if (llvm::Value* mapped = llvm::MapValue(constant, map, remap_flags); mapped != constant)
          operand.set(mapped);
    auto callees = listed_callees(instruction);
    if (callees.empty()) continue;
    for (llvm::Function*& callee : callees)
      callee = llvm::cast<llvm::Function>(llvm::MapValue(callee, map, remap_flags));
    instruction.setMetadata(llvm::LLVMContext::MD_callees,
                            llvm::MDBuilder(function.getContext()).createCallees(callees));
  }
}

std::vector<Variant> separate_variants(llvm::Module& module,
                                       llvm::function_ref<std::string(const llvm::Function&)> kind,
                                       std::vector<std::string>& warnings) {
  std::map<std::string, std::vector<GlobalObject*>> kinds;
  for (llvm::Function& function : module)
    if (is_kernel(function)) kinds[kind(function)].push_back(&function);

  // What several kinds use and none may copy stays as it is, with all that it leads to.
  Objects fixed;
  if (kinds.size() > 1) {
    for (llvm::GlobalAlias& alias : module.aliases()) alias.replaceAllUsesWith(alias.getAliasee());
    llvm::DenseMap<GlobalObject*, unsigned> users;
    for (const auto& entry : kinds)
      for (GlobalObject* object : reach(entry.second))
        if (++users[object] == 2 && is_or_leads_to_code(*object) && !can_be_copied(*object))
          fixed.insert(object);
  }
  for (const GlobalObject* object : fixed) {
    warnings.push_back(formatted("kernels with different options share {}, which cannot be copied, "
                                 "so their options do not reach the code behind it",
                                 in_quotes(object->getName())));
  }

  Objects taken = reach(fixed.getArrayRef());
  std::vector<Variant> variants;
  for (const auto& entry : kinds) {
    Variant& variant = variants.emplace_back(llvm::cast<llvm::Function>(entry.second.front()));
    llvm::ValueToValueMapTy copies;
    std::vector<GlobalObject*> own;
    for (GlobalObject* object : reach(entry.second, fixed)) {
      if (taken.insert(object))
        own.push_back(object);
      else if (is_or_leads_to_code(*object))
        copies[object] = own.emplace_back(copy(*object, *variant.kernel));
    }
    for (GlobalObject* object : own) {
      if (auto* function = dyn_cast<llvm::Function>(object)) {
        variant.functions.push_back(function);
        if (!copies.empty()) remap_globals(*function, copies);
      } else if (auto* table = llvm::cast<GlobalVariable>(object); !copies.empty()) {
        table->setInitializer(llvm::MapValue(table->getInitializer(), copies, remap_flags));
      }
    }
  }
  return variants;
}

}  // namespace wavejit
