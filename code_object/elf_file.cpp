#include "code_object/elf_file.h"

#include "llvm_host/bitcode.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/Endian.h>

namespace wavejit {
namespace {

namespace elf = llvm::ELF;

[[noreturn]] void reject(std::string_view cause) {
  throw ParseError(formatted("the code object is truncated or damaged: {}", cause));
}

template <class Value>
Value checked(llvm::Expected<Value> result) {
  if (!result) reject(llvm::toString(result.takeError()));
  return std::move(*result);
}

llvm::object::ELF64LEFile open(const std::string& bytes) {
  if (bytes.empty()) throw ParseError("the code object is empty");
  if (!bytes.starts_with("\177ELF")) {
    const bool ir = is_bitcode(bytes) || bytes.find("amdgpu_kernel") != std::string::npos;
    throw ParseError(ir ? "the input is LLVM IR, not a code object (HSACO): compile it first"
                        : "the input is not a code object (HSACO): it is no ELF file");
  }
  auto file = checked(llvm::object::ELF64LEFile::create(bytes));
  const auto& header = file.getHeader();
  if (header.getFileClass() != elf::ELFCLASS64 || header.getDataEncoding() != elf::ELFDATA2LSB ||
      header.e_machine != elf::EM_AMDGPU)
    throw ParseError("the input is an ELF file for another machine, not an AMDGPU code object");
  if (header.e_phoff % alignof(std::uint64_t) != 0) reject("its segment table is misaligned");
  return file;
}

void read_notes(llvm::ArrayRef<std::uint8_t> contents, const ElfFile::Section* section,
                std::vector<ElfFile::Note>& notes) {
  using llvm::support::endian::read32le;
  constexpr std::uint64_t header_size = 12;
  llvm::StringRef rest = llvm::toStringRef(contents);
  while (rest.size() >= header_size) {
    const std::uint64_t name_size = read32le(rest.data());
    const std::uint64_t size = read32le(rest.data() + 4);
    const std::uint64_t start = header_size + llvm::alignTo(name_size, 4);
    if (start + size > rest.size()) reject("a note runs past its section");
    if (read32le(rest.data() + 8) == elf::NT_AMDGPU_METADATA &&
        rest.substr(header_size, name_size).rtrim('\0') == "AMDGPU")
      notes.push_back({section, rest.substr(start, size)});
    rest = rest.substr(start + llvm::alignTo(size, 4));
  }
}

std::string_view contents_of(const llvm::object::ELF64LEFile& file,
                             const llvm::object::ELF64LE::Sym& symbol) {
  const auto sections = checked(file.sections());
  if (symbol.st_shndx >= sections.size()) return {};
  const ElfFile::Section& section = sections[symbol.st_shndx];
  if (section.sh_type == elf::SHT_NOBITS) return {};
  return llvm::toStringRef(checked(file.getSectionContents(section)))
      .substr(symbol.st_value - section.sh_addr, symbol.st_size);
}

}  // namespace

bool is_elf_object(std::string_view bytes) {
  return llvm::identify_magic(bytes) == llvm::file_magic::elf_relocatable;
}

ElfFile::ElfFile(const std::string& bytes) : file_(open(bytes)) {
  for (const auto& segment : checked(file_.program_headers()))
    static_cast<void>(checked(file_.getSegmentContents(segment)));
  for (const Section& section : checked(file_.sections()))
    if (section.sh_type != elf::SHT_NOBITS)
      static_cast<void>(checked(file_.getSectionContents(section)));
}

std::vector<ElfFile::Note> ElfFile::metadata_notes() const {
  std::vector<Note> notes;
  const auto sections = checked(file_.sections());
  for (const Section& section : sections)
    if (section.sh_type == elf::SHT_NOTE)
      read_notes(checked(file_.getSectionContents(section)), &section, notes);
  for (const auto& segment : checked(file_.program_headers()))
    if (sections.empty() && segment.p_type == elf::PT_NOTE)
      read_notes(checked(file_.getSegmentContents(segment)), nullptr, notes);
  return notes;
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
  return symbols(header().e_type == elf::ET_REL ? elf::SHT_SYMTAB : elf::SHT_DYNSYM);
}

std::vector<ElfFile::Symbol> ElfFile::symbols(unsigned table) const {
  std::vector<Symbol> symbols;
  for (const Section& section : checked(file_.sections())) {
    if (section.sh_type != table) continue;
    const llvm::StringRef names = checked(file_.getStringTableForSymtab(section));
    for (const auto& symbol : checked(file_.symbols(&section))) {
      const bool function = symbol.getType() == elf::STT_FUNC;
      if (symbol.isUndefined() || (!function && symbol.getType() != elf::STT_OBJECT)) continue;
      symbols.push_back({checked(symbol.getName(names)), symbol.st_size, function,
                         symbol.getBinding() != elf::STB_LOCAL, symbol.st_value,
                         contents_of(file_, symbol)});
    }
    break;
  }
  return symbols;
}

std::vector<std::string_view> ElfFile::undefined_names() const {
  std::vector<std::string_view> undefined;
  for (const Section& section : checked(file_.sections())) {
    if (section.sh_type != elf::SHT_SYMTAB) continue;
    const llvm::StringRef names = checked(file_.getStringTableForSymtab(section));
    for (const auto& symbol : checked(file_.symbols(&section)))
      if (symbol.isUndefined()) undefined.emplace_back(checked(symbol.getName(names)));
  }
  return undefined;
}

std::vector<ElfFile::Segment> ElfFile::segments() const {
  std::vector<Segment> segments;
  for (const auto& segment : checked(file_.program_headers()))
    if (segment.p_type == elf::PT_LOAD)
      segments.push_back({segment.p_vaddr, segment.p_memsz, segment.p_align,
                          (segment.p_flags & elf::PF_W) != 0, (segment.p_flags & elf::PF_X) != 0,
                          llvm::toStringRef(checked(file_.getSegmentContents(segment)))});
  return segments;
}

std::vector<ElfFile::Relocation> ElfFile::dynamic_relocations() const {
  std::vector<Relocation> relocations;
  for (const Section& section : checked(file_.sections())) {
    if (section.sh_type != elf::SHT_RELA || (section.sh_flags & elf::SHF_ALLOC) == 0) continue;
    for (const auto& entry : checked(file_.relas(section))) {
      Relocation& relocation = relocations.emplace_back(
          Relocation{entry.r_offset, entry.getType(/*isMips64EL=*/false), entry.r_addend});
      const Section* table = checked(file_.getSection(section.sh_link));
      const auto* symbol = checked(file_.getRelocationSymbol(entry, table));
      if (symbol == nullptr) continue;
      relocation.symbol = checked(symbol->getName(checked(file_.getStringTableForSymtab(*table))));
      relocation.is_weak = symbol->getBinding() == elf::STB_WEAK;
      if (!symbol->isUndefined()) relocation.target = symbol->st_value;
    }
  }
  return relocations;
}

}  // namespace wavejit
