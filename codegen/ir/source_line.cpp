#include "codegen/ir/source_line.h"

#include "codegen/ir/queries.h"
#include "support/text.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace wavejit {

std::string cite_source(const llvm::Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc();
  if (place == nullptr || place->getLine() == 0) return {};
  return formatted(" See {}:{}.", place->getFilename().str(), place->getLine());
}

void reject_at(const llvm::Instruction& instruction, std::string_view fault) {
  const std::string source = cite_source(instruction);
  reject(*instruction.getFunction(),
         formatted("{}{}{}", fault, source.empty() || fault.ends_with('.') ? "" : ".", source));
}

}  // namespace wavejit
