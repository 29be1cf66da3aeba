#include "support/build_id.h"

#include <wavejit/error.h>

#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string>

namespace wavejit {
namespace {

std::string id_in_notes(std::string_view notes) {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (ElfW(Nhdr) note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t start = sizeof note + padded(note.n_namesz);
    if (start + note.n_descsz > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID) return std::string(notes.substr(start, note.n_descsz));
    notes.remove_prefix(std::min(notes.size(), start + padded(note.n_descsz)));
  }
  return {};
}

int read_if_ours(dl_phdr_info* object, std::size_t /*size*/, void* result) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto here = reinterpret_cast<ElfW(Addr)>(&build_id) - object->dlpi_addr;
  if (std::ranges::none_of(segments, [&](const auto& segment) {
        return segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
      }))
    return 0;
  auto& id = *static_cast<std::string*>(result);
  for (const auto& segment : segments) {
    if (segment.p_type != PT_NOTE || !id.empty()) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
    id = id_in_notes(
        {reinterpret_cast<char*>(object->dlpi_addr + segment.p_vaddr), segment.p_memsz});
  }
  return 1;
}

}  // namespace

std::string_view build_id() {
  static const std::string id = [] {
    std::string found;
    dl_iterate_phdr(read_if_ours, &found);
    if (found.empty())
      throw OptionError("wavejit was linked without --build-id, which its cache keys rely on");
    return found;
  }();
  return id;
}

}  // namespace wavejit
