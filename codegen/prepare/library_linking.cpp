#include "codegen/prepare/library_linking.h"

#include "codegen/ir/queries.h"
#include "codegen/prepare/libraries.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/Linker/Linker.h>

namespace wavejit {
namespace {

using llvm::StringRef;

constexpr StringRef library_mark = "wavejit-library";
constexpr StringRef device_mark = "device";  // its value in a device library

}  // namespace

bool is_missing(const llvm::GlobalValue& value) {
  return value.isDeclaration() && !value.use_empty() && !value.getName().starts_with("llvm.");
}

bool offers(const llvm::Module& library, StringRef name) {
  const llvm::GlobalValue* offered = library.getNamedValue(name);
  return offered != nullptr && !offered->isDeclarationForLinker() && !offered->hasLocalLinkage();
}

bool supplies(const llvm::Module& library, const llvm::Module& module) {
  return llvm::any_of(module.global_values(), [&](const llvm::GlobalValue& wanted) {
    return is_missing(wanted) && offers(library, wanted.getName());
  });
}

void link_needed(llvm::Module& module, std::unique_ptr<llvm::Module> library, Origin origin,
                 Context& context) {
  // Its flags and version notes would reach every unit, and its unused globals the output.
  for (llvm::NamedMDNode& list : llvm::make_early_inc_range(library->named_metadata())) {
    if (list.getName() != "llvm.dbg.cu" && list.getName() != "llvm.printf.fmts")
      list.eraseFromParent();
  }
  for (const StringRef list : {"llvm.used", "llvm.compiler.used"})
    if (llvm::GlobalVariable* used = library->getNamedGlobal(list)) used->eraseFromParent();
  if (library->getNamedMetadata("llvm.dbg.cu") != nullptr) {
    module.setModuleFlag(llvm::Module::Warning, "Debug Info Version",
                         std::uint32_t{llvm::DEBUG_METADATA_VERSION});
  }
  const StringRef mark = origin == Origin::device ? device_mark : "";
  for (llvm::Function& function : *library)
    if (!function.isDeclaration() && !is_kernel(function)) function.addFnAttr(library_mark, mark);
  llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded);
  context.throw_if_failed();
}

bool is_library_code(const llvm::Function& function) {
  return function.hasFnAttribute(library_mark);
}

bool is_device_library_code(const llvm::Function& function) {
  return function.getFnAttribute(library_mark).getValueAsString() == device_mark;
}

}  // namespace wavejit
