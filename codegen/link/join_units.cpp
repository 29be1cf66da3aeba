#include "codegen/link/join_units.h"

#include "codegen/ir/copies.h"
#include "codegen/ir/queries.h"
#include "llvm_host/diagnostics.h"

#include <wavejit/error.h>

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Linker/Linker.h>

namespace wavejit {

std::string join_units(const std::vector<std::string>& units,
                       const std::vector<std::string>& printf_formats) {
  Context context;
  llvm::Module joined("", context.llvm());
  llvm::Linker linker(joined);
  for (const std::string& bitcode : units) {
    auto unit = llvm::parseBitcodeFile({bitcode, ""}, context.llvm());
    if (!unit) throw CompileError(llvm::toString(unit.takeError()));
    for (llvm::GlobalVariable& variable : (*unit)->globals())
      if (is_lds(variable) && variable.hasInitializer())
        variable.setLinkage(llvm::GlobalValue::InternalLinkage);
    internalise_copies(**unit);
    linker.linkInModule(std::move(*unit));
    context.throw_if_failed();
  }
  llvm::NamedMDNode* formats = joined.getOrInsertNamedMetadata("llvm.printf.fmts");
  formats->clearOperands();
  for (const std::string& format : printf_formats)
    formats->addOperand(
        llvm::MDNode::get(context.llvm(), llvm::MDString::get(context.llvm(), format)));
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::WriteBitcodeToFile(joined, stream);
  return bytes;
}

}  // namespace wavejit
