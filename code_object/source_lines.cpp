#include "code_object/source_lines.h"

#include "support/text.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

namespace wavejit {

struct SourceLines::Reader {
  using Kind = llvm::DILineInfoSpecifier::FileLineInfoKind;

  std::unique_ptr<llvm::object::ObjectFile> file;
  std::unique_ptr<llvm::DWARFContext> dwarf;

  [[nodiscard]] std::optional<llvm::DILineInfo> find(std::uint64_t address, Kind kind) const {
    const auto line = dwarf ? dwarf->getLineInfoForAddress({address}, {kind}) : std::nullopt;
    return line && line->Line != 0 ? line : std::nullopt;
  }
};

SourceLines::SourceLines(const std::string& image) : reader_(std::make_unique<Reader>()) {
  auto file = llvm::expectedToOptional(llvm::object::ObjectFile::createELFObjectFile({image, ""}));
  if (!file) return;
  reader_->file = std::move(*file);
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  reader_->dwarf = llvm::DWARFContext::create(*reader_->file,
                                              llvm::DWARFContext::ProcessDebugRelocations::Ignore,
                                              nullptr, "", ignore, ignore);
}

SourceLines::~SourceLines() = default;

SourceLine SourceLines::at(std::uint64_t address) const {
  const auto line = reader_->find(address, Reader::Kind::AbsoluteFilePath);
  return line ? SourceLine{line->FileName, line->Line} : SourceLine{};
}

std::string SourceLines::position(std::uint64_t address) const {
  const auto line = reader_->find(address, Reader::Kind::RawValue);
  if (!line) return {};
  return formatted("{}:{}", line->FileName, line->Line) +
         (line->Column != 0 ? formatted(":{}", line->Column) : "");
}

}  // namespace wavejit
