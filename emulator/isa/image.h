#pragma once

#include "code_object/elf_file.h"
#include "emulator/check/allocations.h"
#include "emulator/isa/syntax.h"

#include <wavejit/code_object.h>

#include <llvm/Support/Memory.h>

#include <span>
#include <vector>

namespace wavejit::emulator::isa {

/// A code object, laid out in host memory and relocated as a GPU's loader would. An offset is an
/// address in the file's own terms.
class Image {
public:
  /// Throws `ParseError` or `DeviceError`.
  explicit Image(const CodeObject& code);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] std::byte* base() const { return base_; }
  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  [[nodiscard]] const std::vector<std::string>& printf_formats() const { return printf_formats_; }

  /// The first `size` bytes of a symbol. Throws `ParseError` if they are not there.
  [[nodiscard]] std::span<std::byte> symbol(std::string_view name, u64 size) const;
  /// The function that holds the offset, or else the code from there to the next one. Empty
  /// outside the code.
  [[nodiscard]] std::span<const std::byte> code_around(u64 offset) const;
  /// Such as `scan.hip:12:5`. Empty with no debug information.
  [[nodiscard]] std::string source_position(u64 offset) const;

private:
  void relocate();
  [[nodiscard]] bool is_loaded(u64 offset, u64 size) const;

  std::string bytes_;
  ElfFile file_;
  llvm::sys::OwningMemoryBlock memory_;
  std::byte* base_ = nullptr;
  std::vector<ElfFile::Segment> segments_;
  std::vector<ElfFile::Symbol> symbols_;
  std::vector<Region> regions_;
  std::vector<std::string> printf_formats_;
};

}  // namespace wavejit::emulator::isa
