#include "emulator/isa/image.h"

#include "code_object/note.h"
#include "code_object/source_lines.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/Support/Alignment.h>

#include <algorithm>
#include <cstring>

namespace wavejit::emulator::isa {
namespace {

namespace elf = llvm::ELF;

}  // namespace

Image::Image(const CodeObject& code)
    : bytes_(code.bytes()), file_(bytes_), segments_(file_.segments()), symbols_(file_.symbols()) {
  if (file_.header().e_type != elf::ET_DYN)
    throw ParseError("the code object is not linked, so it cannot be loaded");
  std::ranges::copy(file_.symbols(elf::SHT_SYMTAB), std::back_inserter(symbols_));
  // An instruction's place is its offset, in 32 bits.
  constexpr u64 most_code_bytes = u64{1} << 32;
  constexpr u64 most_bytes = u64{1} << 46;
  u64 size = 0;
  u64 alignment = 1;
  for (const ElfFile::Segment& segment : segments_) {
    if (std::max({segment.address, segment.size, segment.alignment}) >
        (segment.is_executable ? most_code_bytes / 2 : most_bytes))
      throw ParseError("the code object is damaged: a segment is too large");
    size = std::max(size, segment.address + segment.size);
    alignment = std::max(alignment, std::bit_ceil(segment.alignment));
  }
  std::error_code error;
  using llvm::sys::Memory;
  memory_ = llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
      size + alignment, nullptr, Memory::MF_READ | Memory::MF_WRITE, error));
  if (error)
    throw DeviceError(formatted("the device is out of memory: the module takes {} bytes", size));
  base_ = static_cast<std::byte*>(memory_.base()) +
          llvm::offsetToAlignedAddr(memory_.base(), llvm::Align(alignment));
  for (const ElfFile::Segment& segment : segments_) {
    std::memcpy(base_ + segment.address, segment.contents.data(),
                std::min<u64>(segment.contents.size(), segment.size));
    regions_.push_back(region_of(base_ + segment.address, segment.size,
                                 segment.is_writable     ? "the module's variables"
                                 : segment.is_executable ? "the module's code"
                                                         : "the module's constants",
                                 segment.is_writable));
  }
  relocate();
  for (const ElfFile::Note& note : file_.metadata_notes()) {
    const NoteValue root = NoteValue::parse(note.metadata);
    for (const NoteValue& format : root["amdhsa.printf"].items())
      printf_formats_.emplace_back(format.text());
  }
}

bool Image::is_loaded(u64 offset, u64 size) const {
  return std::ranges::any_of(segments_, [&](const ElfFile::Segment& segment) {
    return Region{segment.address, segment.size}.holds(offset, size);
  });
}

void Image::relocate() {
  for (const ElfFile::Relocation& relocation : file_.dynamic_relocations()) {
    const bool is_relative = relocation.type == elf::R_AMDGPU_RELATIVE64;
    const bool is_wide = is_relative || relocation.type == elf::R_AMDGPU_ABS64;
    if (!is_wide && relocation.type != elf::R_AMDGPU_ABS32_LO &&
        relocation.type != elf::R_AMDGPU_ABS32_HI)
      throw DeviceError(
          formatted("the gcn device does not support relocations of type {}", relocation.type));
    if (!is_relative && !relocation.target && !relocation.is_weak)
      throw DeviceError(formatted("the code object needs {}, which it does not define",
                                  in_quotes(relocation.symbol)));
    if (!is_loaded(relocation.offset, is_wide ? 8 : 4))
      throw ParseError("the code object is damaged: a relocation lies outside its segments");
    u64 value = relocation.addend;
    if (is_relative || relocation.target)
      value += reinterpret_cast<std::uintptr_t>(base_) + relocation.target.value_or(0);
    if (relocation.type == elf::R_AMDGPU_ABS32_HI) value >>= 32;
    std::memcpy(base_ + relocation.offset, &value, is_wide ? 8 : 4);
  }
}

std::span<std::byte> Image::symbol(std::string_view name, u64 size) const {
  const auto found = std::ranges::find(symbols_, name, &ElfFile::Symbol::name);
  if (found == symbols_.end() || !is_loaded(found->address, size))
    throw ParseError(formatted("the code object is damaged: it has no symbol {}", in_quotes(name)));
  return {base_ + found->address, size};
}

std::span<const std::byte> Image::code_around(u64 offset) const {
  const auto segment = std::ranges::find_if(segments_, [&](const ElfFile::Segment& it) {
    return it.is_executable && offset - it.address < it.size;
  });
  if (segment == segments_.end()) return {};
  u64 end = segment->address + segment->size;
  for (const ElfFile::Symbol& symbol : symbols_) {
    if (!symbol.is_function || symbol.address < segment->address) continue;
    if (offset >= symbol.address && offset - symbol.address < symbol.size)
      return {base_ + symbol.address,
              std::min(symbol.size, segment->address + segment->size - symbol.address)};
    if (symbol.address > offset) end = std::min(end, symbol.address);
  }
  return {base_ + offset, end - offset};
}

std::string Image::source_position(u64 offset) const {
  return offset != 0 ? SourceLines(bytes_).position(offset) : std::string();
}

}  // namespace wavejit::emulator::isa
