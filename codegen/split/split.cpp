#include "codegen/split/split.h"

#include "codegen/ir/copies.h"
#include "codegen/ir/globals.h"
#include "codegen/ir/queries.h"
#include "codegen/ir/unit_text.h"
#include "codegen/split/partition.h"
#include "codegen/split/use_graph.h"
#include "support/stop.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

namespace wavejit {
namespace {

using llvm::dyn_cast;
using llvm::GlobalValue;
using llvm::GlobalVariable;

bool names_a_symbol(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr || !call->isInlineAsm()) return false;
  const llvm::StringRef text =
      llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString();
  return text.contains("@rel") || text.contains("@abs") || text.contains("@gotpcrel");
}

/// Empty if the module can be split.
std::string_view obstacle_to_splitting(const llvm::Module& module) {
  if (!module.getModuleInlineAsm().empty()) return "the module has its own assembly";
  if (module.getNamedGlobal("llvm.global_ctors") != nullptr ||
      module.getNamedGlobal("llvm.global_dtors") != nullptr)
    return "the module has constructors or destructors";
  for (const llvm::Function& function : module)
    if (llvm::any_of(llvm::instructions(function), names_a_symbol))
      return "inline assembly refers to a symbol";
  return {};
}

template <class Values>
void list_contents(const Values& values, Unit& unit) {
  for (const GlobalValue* value : values) {
    if (value->isDeclarationForLinker() || !value->hasName()) continue;
    unit.members.push_back(value->getName().str());
    if (is_kernel(*value))
      unit.kernels.push_back(unit.members.back());
    else if (!llvm::isa<llvm::Function>(value) && !value->hasLocalLinkage() && !is_lds(*value))
      unit.globals.push_back(unit.members.back());
  }
}

Unit whole_module(llvm::Module& module, std::string_view reason) {
  Unit unit{.ir = print_module(module),
            .cost = module.getInstructionCount(),
            .reason = std::string(reason)};
  list_contents(llvm::make_pointer_range(module.global_values()), unit);
  return unit;
}

/// To the assembler and the linker, a leading `.L` or an `@` means something of its own.
bool is_plain_symbol(llvm::StringRef name) {
  return !name.empty() && name.front() != '.' &&
         llvm::all_of(name, [](char it) { return llvm::isAlnum(it) || it == '_' || it == '.'; });
}

/// Gives a variable a symbol that other units can use, and that nothing can replace at load time.
void share(GlobalVariable& variable) {
  if (!is_exported(variable) && !is_plain_symbol(variable.getName()))
    variable.setName("wavejit.shared." + llvm::toHex(variable.getName()));
  variable.setAlignment(variable.getPointerAlignment(variable.getDataLayout()));
  const bool local = variable.hasLocalLinkage();
  variable.setLinkage(GlobalValue::ExternalLinkage);
  if (local) variable.setVisibility(GlobalValue::HiddenVisibility);
}

void reduce_to_declaration(GlobalVariable& variable) {
  variable.clearMetadata();
  if (is_small_constant(variable))
    variable.setLinkage(GlobalValue::AvailableExternallyLinkage);
  else
    variable.setInitializer(nullptr);
}

class Extractor {
public:
  explicit Extractor(llvm::Module& module) : module_(module) {
    for (llvm::GlobalAlias& alias : module.aliases())
      aliases_[alias.getAliaseeObject()].push_back(&alias);
  }

  Unit extract(const Part& part) {
    std::vector<GlobalValue*> members = part.members;
    for (const GlobalValue* root : part.roots) llvm::append_range(members, aliases_.lookup(root));

    const llvm::SmallPtrSet<const GlobalValue*, 8> roots(llvm::from_range, part.roots);
    for (GlobalValue* member : members) {
      if (member->isDeclaration() || is_lds(*member)) continue;
      const bool is_root = roots.contains(member);
      // Frontends number these through the whole module.
      if (member->hasPrivateLinkage() && !is_root) member->setName("");
      if (auto* function = dyn_cast<llvm::Function>(member))
        mark_as_copy(*function, !is_root);
      else if (member->hasLinkOnceLinkage() && !is_exported(*member))
        member->setLinkage(GlobalValue::InternalLinkage);
    }
    Unit unit{.ir = print_unit(module_, members),
              .needs = part.needs,
              .cost = part.cost,
              .reason = part.reason};
    list_contents(members, unit);
    return unit;
  }

private:
  llvm::Module& module_;
  llvm::DenseMap<const GlobalValue*, llvm::SmallVector<GlobalValue*, 1>> aliases_;
};

}  // namespace

std::vector<Unit> make_units(llvm::Module& module, const PlanOptions& options) {
  drop_compilation_unit_ids(module);
  keep_exported_variables(module);
  remove_incidental_names(module);
  const std::string_view obstacle =
      options.split ? obstacle_to_splitting(module) : "splitting is off";
  if (!obstacle.empty()) return {whole_module(module, obstacle)};

  if (GlobalVariable* notes = module.getNamedGlobal("llvm.global.annotations"))
    notes->eraseFromParent();
  bypass_aliases(module);
  const auto kept = take_used_lists(module);
  const auto parts = partition(module, kept, options.inlines);
  if (!parts) return {whole_module(module, "too many kernels share too much code")};
  prepare_for_extraction(module);

  std::vector<Unit> units(parts->size());
  Extractor extractor(module);
  // Data parts come last, and must be printed while they still hold their definitions.
  for (std::size_t i = parts->size(); i-- > 0;) {
    throw_if_stopped();
    const Part& part = (*parts)[i];
    const auto shared = part.is_data ? llvm::ArrayRef(part.roots) : llvm::ArrayRef<GlobalValue*>();
    for (GlobalValue* variable : shared) share(*llvm::cast<GlobalVariable>(variable));
    units[i] = extractor.extract(part);
    for (GlobalValue* variable : shared)
      reduce_to_declaration(*llvm::cast<GlobalVariable>(variable));
  }
  return units;
}

}  // namespace wavejit
