#pragma once

#include <llvm/Object/ELF.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

/// Whether it is an ELF file that has yet to be linked, for any machine.
bool is_elf_object(std::string_view bytes);

/// An AMDGPU ELF file, read in place. Every method throws `ParseError` if it is damaged.
class ElfFile {
public:
  using Section = llvm::object::ELF64LE::Shdr;

  struct Note {
    const Section* section;  ///< Null if the file has been stripped of its section headers.
    std::string_view metadata;
  };
  struct Symbol {
    std::string_view name;
    std::uint64_t size;
    bool is_function;
    bool is_exported;
    std::uint64_t address;
    std::string_view contents;  ///< Empty if the file holds none.
  };
  struct Segment {
    std::uint64_t address;
    std::uint64_t size;  ///< In memory, where zeros follow the contents.
    std::uint64_t alignment;
    bool is_writable;
    bool is_executable;
    std::string_view contents;
  };
  struct Relocation {
    std::uint64_t offset;
    std::uint32_t type;
    std::int64_t addend;
    std::string_view symbol{};
    std::optional<std::uint64_t> target{};  ///< The symbol's address, if the file defines it.
    bool is_weak = false;
  };

  /// Takes a string, whose bytes are aligned. Checks that every segment and section lies within it,
  /// since runtimes load an image without knowing its length.
  explicit ElfFile(const std::string& bytes);

  [[nodiscard]] const llvm::object::ELF64LE::Ehdr& header() const { return file_.getHeader(); }
  /// The `NT_AMDGPU_METADATA` notes. Linking with the stock tools leaves one for each object.
  [[nodiscard]] std::vector<Note> metadata_notes() const;
  /// The functions and variables that it defines: those that a loader sees, or for an object all.
  [[nodiscard]] std::vector<Symbol> symbols() const;
  /// Those of one table: `SHT_DYNSYM`, or `SHT_SYMTAB`, which has the local ones too.
  [[nodiscard]] std::vector<Symbol> symbols(unsigned table) const;
  /// The names that an object leaves for the linker to resolve.
  [[nodiscard]] std::vector<std::string_view> undefined_names() const;
  /// Those that a loader maps, and what it then patches.
  [[nodiscard]] std::vector<Segment> segments() const;
  [[nodiscard]] std::vector<Relocation> dynamic_relocations() const;

private:
  llvm::object::ELF64LEFile file_;
};

}  // namespace wavejit
