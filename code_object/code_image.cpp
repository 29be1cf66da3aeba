#include "code_object/code_image.h"

#include "code_object/elf_file.h"
#include "code_object/note.h"
#include "support/kernel_fields.h"
#include "support/text.h"
#include "target/occupancy.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Object/ELFObjectFile.h>

namespace wavejit {
namespace {

namespace elf = llvm::ELF;

std::uint32_t figure(const NoteValue& value) {
  if (value.number() > UINT32_MAX) throw ParseError("the metadata note has a figure out of range");
  return value.number();
}

void read_arguments(const NoteValue& entry, const NoteValue& ours, KernelInfo& kernel) {
  const auto types = ours["argument_types"].items();
  for (const NoteValue& slot : entry[".args"].items()) {
    ArgumentInfo argument{.name = std::string(slot[".name"].text()),
                          .kind = std::string(slot[".value_kind"].text()),
                          .offset = figure(slot[".offset"]),
                          .size = figure(slot[".size"]),
                          .pointee_alignment = figure(slot[".pointee_align"])};
    if (std::uint64_t{argument.offset} + argument.size > kernel.kernarg_bytes) {
      throw ParseError(formatted("the metadata of kernel {} puts an argument outside its block",
                                 in_quotes(kernel.name)));
    }
    const bool hidden = argument.kind.starts_with("hidden_");
    if (!hidden && kernel.arguments.size() < types.size())
      argument.type = types[kernel.arguments.size()].text();
    (hidden ? kernel.hidden_arguments : kernel.arguments).push_back(std::move(argument));
  }
}

void read_assumptions(const NoteValue& ours, KernelInfo& kernel) {
  for (const NoteValue& entry : ours["assumptions"].items()) {
    if (entry["position"].number() >= kernel.arguments.size()) {
      throw ParseError(formatted("the metadata of kernel {} specialises an argument that it lacks",
                                 in_quotes(kernel.name)));
    }
    ArgumentInfo& argument = kernel.arguments[entry["position"].number()];
    if (!entry["fixed_bits"].is_nil()) argument.fixed_bits = entry["fixed_bits"].number();
    argument.alignment = figure(entry["alignment"]);
    argument.no_alias = entry["no_alias"].number() != 0;
  }
}

KernelInfo read_kernel(const NoteValue& entry, const NoteValue& ours) {
  // Runtimes look a kernel up by its symbol; `.name` is only the source language's word for it.
  llvm::StringRef name = entry[".symbol"].text();
  if (!name.consume_back(".kd")) name = entry[".name"].text();
  if (name.empty()) throw ParseError("the metadata note has a kernel without a name");
  KernelInfo kernel{.name = name.str()};
  for_each_field(kernel, [&]<class Value>(const auto& row, Value& value) {
    if constexpr (std::is_arithmetic_v<Value>)
      if (row.note_key != nullptr) value = static_cast<Value>(figure(entry[row.note_key]));
  });
  if (const auto block = entry[".reqd_workgroup_size"].items(); block.size() == 3)
    kernel.required_block = {figure(block[0]), figure(block[1]), figure(block[2])};
  kernel.min_block_size = std::max(1U, figure(ours["min_block_size"]));
  read_arguments(entry, ours, kernel);
  read_assumptions(ours, kernel);
  return kernel;
}

/// For version 3, whose note names no target.
std::string processor_from_flags(const std::string& bytes, unsigned flags) {
  const unsigned machine = flags & elf::EF_AMDGPU_MACH;
  // LLVM's lookup is undefined for numbers that it lacks; these are all that version 3 had.
  if (machine < elf::EF_AMDGPU_MACH_AMDGCN_GFX600 || machine > elf::EF_AMDGPU_MACH_AMDGCN_GFX90A ||
      machine == elf::EF_AMDGPU_MACH_AMDGCN_RESERVED_0X27)
    throw ParseError("the code object names no GPU");
  auto object = llvm::object::ELF64LEObjectFile::create({bytes, ""});
  if (!object) throw ParseError("the code object is damaged: " + toString(object.takeError()));
  return object->tryGetCPUName().value_or("").str();
}

void read_symbols(const ElfFile& file, detail::CodeImage& image) {
  const auto symbols = file.symbols();
  llvm::StringMap<KernelInfo*> kernels;
  for (KernelInfo& kernel : image.kernels) kernels[kernel.name] = &kernel;
  llvm::StringSet<> described;
  for (const ElfFile::Symbol& symbol : symbols) {
    llvm::StringRef name = symbol.name;
    if (symbol.is_function) {
      if (KernelInfo* kernel = kernels.lookup(name)) kernel->code_bytes = symbol.size;
    } else if (name.consume_back(".kd") && kernels.contains(name)) {
      described.insert(name);
      read_descriptor(symbol.contents, image.arch, *kernels[name]);
    } else if (symbol.is_exported) {
      image.globals.push_back({std::string(symbol.name), symbol.size});
    }
  }
  llvm::sort(image.globals, [](const auto& a, const auto& b) { return a.name < b.name; });
  if (file.header().e_shnum == 0) return;
  for (const KernelInfo& kernel : image.kernels) {
    if (described.contains(kernel.name)) continue;
    throw ParseError(formatted("kernel {} is in the metadata, but has no symbol to look it up by",
                               in_quotes(kernel.name)),
                     0, 0, kernel.name);
  }
}

}  // namespace

detail::CodeImage read_code_image(std::string bytes) {
  detail::CodeImage image{.bytes = std::move(bytes)};
  const ElfFile file(image.bytes);
  image.version = file.header().e_ident[elf::EI_ABIVERSION] + 2;
  const auto notes = file.metadata_notes();
  if (notes.empty()) {
    throw ParseError(image.version < 3 ? "the code object is of version 2, or not made for HSA"
                                       : "the code object has no metadata note");
  }
  for (const ElfFile::Note& note : notes) {
    const NoteValue root = NoteValue::parse(note.metadata);
    if (root["amdhsa.version"].is_nil()) throw ParseError("the metadata note is not one for HSA");
    if (image.arch.empty())
      image.arch = llvm::StringRef(root["amdhsa.target"].text()).rsplit("-gfx").second;
    const auto ours = root[vendor_key]["kernels"].items();
    for (const auto [index, entry] : llvm::enumerate(root["amdhsa.kernels"].items()))
      image.kernels.push_back(read_kernel(entry, index < ours.size() ? ours[index] : root[""]));
  }
  image.arch = image.arch.empty() ? processor_from_flags(image.bytes, file.header().e_flags)
                                  : "gfx" + image.arch;
  read_symbols(file, image);
  const std::string_view processor = llvm::StringRef(image.arch).split(':').first;
  for (KernelInfo& kernel : image.kernels) kernel.occupancy = waves_per_simd(processor, kernel);
  return image;
}

}  // namespace wavejit
