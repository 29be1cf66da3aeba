#include "code_object/source_lines.h"

#include "support/text.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

namespace wavejit {

std::string source_position_at(const std::string& image, std::uint64_t address) {
  const auto file =
      llvm::expectedToOptional(llvm::object::ObjectFile::createELFObjectFile({image, ""}));
  if (!file) return {};
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  const auto dwarf = llvm::DWARFContext::create(
      **file, llvm::DWARFContext::ProcessDebugRelocations::Ignore, nullptr, "", ignore, ignore);
  const auto line = dwarf->getLineInfoForAddress(
      {address}, {llvm::DILineInfoSpecifier::FileLineInfoKind::RawValue});
  if (!line || line->Line == 0) return {};
  return formatted("{}:{}", line->FileName, line->Line) +
         (line->Column != 0 ? formatted(":{}", line->Column) : "");
}

}  // namespace wavejit
