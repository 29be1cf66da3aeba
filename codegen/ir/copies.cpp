#include "codegen/ir/copies.h"

#include <llvm/IR/Module.h>

namespace wavejit {
namespace {

constexpr llvm::StringRef copy_mark = "wavejit-copy";

}  // namespace

void mark_as_copy(llvm::Function& function, bool copy) {
  if (!copy || function.hasLocalLinkage()) {
    function.removeFnAttr(copy_mark);
    return;
  }
  function.addFnAttr(copy_mark);
  // No other definition will come.
  if (function.hasAvailableExternallyLinkage())
    function.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
}

bool is_visible_copy(const llvm::Function& function) { return function.hasFnAttribute(copy_mark); }

bool internalise_copies(llvm::Module& module) {
  bool found = false;
  for (llvm::Function& function : module) {
    if (!is_visible_copy(function) || function.isDeclaration()) continue;
    function.removeFnAttr(copy_mark);
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    found = true;
  }
  return found;
}

}  // namespace wavejit
