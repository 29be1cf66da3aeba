#include "codegen/read/containers.h"

#include "code_object/elf_file.h"
#include "code_object/offload_bundle.h"
#include "llvm_host/bitcode.h"
#include "support/text.h"
#include "target/target_match.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Object/OffloadBinary.h>
#include <llvm/Support/Endian.h>

#include <algorithm>

namespace wavejit {
namespace {

using llvm::file_magic;
using llvm::StringRef;
namespace object = llvm::object;

constexpr StringRef section_prefix = "__CLANG_OFFLOAD_BUNDLE__";
constexpr StringRef text_entry_mark = "\n; __CLANG_OFFLOAD_BUNDLE____START__ ";

/// One GPU's code in a container.
struct GpuEntry {
  std::string arch;
  std::string bytes;
};
using GpuEntries = std::vector<GpuEntry>;

void require_sound(llvm::Error error, std::string_view container) {
  if (error)
    throw ParseError(
        formatted("the {} is damaged: {}", container, llvm::toString(std::move(error))));
}

template <class Value>
Value sound(llvm::Expected<Value> result, std::string_view container) {
  require_sound(result.takeError(), container);
  return std::move(*result);
}

bool is_host_object(std::string_view bytes) {
  return is_elf_object(bytes) && !is_relocatable_object(bytes);
}

bool is_binary_bundle(std::string_view bytes) {
  return offload_bundle::is_plain(bytes) || offload_bundle::is_compressed(bytes);
}

/// With one entry, the marks are only comments in a module.
bool is_text_bundle(StringRef bytes) {
  return bytes.starts_with(text_entry_mark) && bytes.count(text_entry_mark) > 1;
}

/// `id` is such as `hip-amdgcn-amd-amdhsa--gfx942`.
void add_if_for_gpu(GpuEntries& entries, StringRef id, StringRef bytes) {
  const std::size_t processor = id.find("-gfx");
  if (id.contains("-amdgcn-") && processor != StringRef::npos && !bytes.empty())
    entries.push_back({id.substr(processor + 1).str(), bytes.str()});
}

GpuEntries entries_of_bundle(std::string_view bytes) {
  if (offload_bundle::is_compressed(bytes)) {
    const std::string plain = offload_bundle::decompress(bytes);
    return offload_bundle::is_plain(plain) ? entries_of_bundle(plain) : GpuEntries();
  }
  GpuEntries entries;
  for (const offload_bundle::Entry& entry : offload_bundle::read(bytes))
    add_if_for_gpu(entries, entry.id, entry.bytes);
  return entries;
}

GpuEntries entries_of_text(StringRef text) {
  GpuEntries entries;
  for (const StringRef entry : llvm::drop_begin(llvm::split(text, text_entry_mark))) {
    const auto [id, module] = entry.split('\n');
    add_if_for_gpu(entries, id.rtrim(), module);
  }
  return entries;
}

/// What clang's newer offload driver writes, bare or in a host object.
GpuEntries entries_of_offload_binary(const std::string& bytes) {
  llvm::SmallVector<object::OffloadFile> files;
  require_sound(object::extractOffloadBinaries({bytes, ""}, files), "offload binary");
  GpuEntries entries;
  for (const object::OffloadFile& file : files)
    if (const object::OffloadBinary& image = *file.getBinary();
        image.getTriple().starts_with("amdg"))
      entries.push_back({image.getArch().str(), image.getImage().str()});
  return entries;
}

/// The older driver gives each GPU a section.
GpuEntries entries_of_host_object(const std::string& bytes) {
  constexpr std::string_view container = "ELF file";
  const auto file = sound(object::ObjectFile::createObjectFile({bytes, ""}), container);
  GpuEntries entries = entries_of_offload_binary(bytes);
  for (const object::SectionRef& section : file->sections())
    if (StringRef id = sound(section.getName(), container); id.consume_front(section_prefix))
      add_if_for_gpu(entries, id, sound(section.getContents(), container));
  return entries;
}

GpuEntries gpu_entries(const std::string& bytes) {
  if (is_binary_bundle(bytes)) return entries_of_bundle(bytes);
  if (is_text_bundle(bytes)) return entries_of_text(bytes);
  return is_host_object(bytes) ? entries_of_host_object(bytes) : entries_of_offload_binary(bytes);
}

std::string best_arch(const GpuEntries& entries, const WantedGpu& gpu) {
  std::vector<std::string> offered;
  for (const GpuEntry& entry : entries)
    if (!llvm::is_contained(offered, entry.arch)) offered.push_back(entry.arch);
  if (gpu.arch.empty() && offered.size() == 1) return offered.front();
  const std::string& wanted = gpu.arch.empty() ? gpu.fallback : gpu.arch;
  const auto merit = [&](const std::string& arch) {
    return std::tuple(targets_agree(arch, wanted), target_fits(arch, wanted), target_rank(arch));
  };
  const std::string& best = *std::ranges::max_element(offered, {}, merit);
  if (!wanted.empty() && (targets_agree(best, wanted) || gpu.takes_any)) return best;
  const std::string list = list_in_quotes(offered, offered.size());
  if (gpu.arch.empty())
    throw OptionError(formatted("the input has code for {}: choose one with arch", list));
  throw CompileError(formatted("the input has code for {}, and none for {}", list, gpu.arch));
}

void add_gpu_code(const InputPart& whole, const WantedGpu& gpu, std::vector<InputPart>& parts) {
  GpuEntries entries = gpu_entries(whole.bytes);
  if (entries.empty()) return;
  const std::string arch = best_arch(entries, gpu);
  for (GpuEntry& entry : entries) {
    if (entry.arch != arch) continue;
    if (is_linked_code(entry.bytes))
      throw ParseError("the input is a clang offload bundle of code objects that are already "
                       "compiled, not LLVM IR");
    parts.push_back({whole.name, std::move(entry.bytes), whole.is_member});
  }
}

/// A member that only serves the host adds nothing.
void add_members(const InputPart& whole, const WantedGpu& gpu, std::vector<InputPart>& parts) {
  constexpr std::string_view container = "archive";
  const auto archive = sound(object::Archive::create({whole.bytes, ""}), container);
  if (archive->isThin())
    throw ParseError("the input is a thin archive, which only names its members. Give those.");
  std::vector<InputPart> members;
  llvm::Error error = llvm::Error::success();
  for (const object::Archive::Child& child : archive->children(error)) {
    members.push_back({formatted("{}({})", whole.name, sound(child.getName(), container).str()),
                       sound(child.getBuffer(), container).str(), /*is_member=*/true});
  }
  require_sound(std::move(error), container);
  for (InputPart& member : members) {
    if (is_container(member.bytes))
      add_gpu_code(member, gpu, parts);
    else
      parts.push_back(std::move(member));
  }
}

}  // namespace

bool is_container(std::string_view bytes) {
  return is_binary_bundle(bytes) || is_text_bundle(bytes) || is_host_object(bytes) ||
         llvm::is_contained({file_magic::archive, file_magic::offload_binary},
                            llvm::identify_magic(bytes));
}

bool is_relocatable_object(std::string_view bytes) {
  constexpr std::size_t machine = offsetof(llvm::ELF::Elf64_Ehdr, e_machine);
  return is_elf_object(bytes) && bytes.size() >= machine + 2 &&
         llvm::support::endian::read16le(&bytes[machine]) == llvm::ELF::EM_AMDGPU;
}

bool is_linked_code(std::string_view bytes) {
  if (!is_binary_bundle(bytes)) return bytes.starts_with("\177ELF") && !is_elf_object(bytes);
  // A damaged entry counts, for the reader of code objects to explain.
  return llvm::none_of(entries_of_bundle(bytes), [](const GpuEntry& entry) {
    return is_bitcode(entry.bytes) || is_elf_object(entry.bytes);
  });
}

std::vector<InputPart> unpack(InputPart whole, const WantedGpu& gpu) {
  std::vector<InputPart> parts;
  if (!is_container(whole.bytes))
    parts.push_back(std::move(whole));
  else if (llvm::identify_magic(whole.bytes) == file_magic::archive)
    add_members(whole, gpu, parts);
  else
    add_gpu_code(whole, gpu, parts);
  if (!parts.empty()) return parts;
  throw ParseError("the input is an archive, a clang offload bundle or an ELF file for the host, "
                   "with no LLVM IR for an AMD GPU in it. clang keeps that under -fgpu-rdc.");
}

}  // namespace wavejit
