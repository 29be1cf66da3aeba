#include "codegen/prepare/libraries.h"
#include "jit/device_libraries.h"
#include "jit/settings.h"
#include "runtime/runtime_search.h"
#include "support/text.h"

#include <wavejit/error.h>
#include <wavejit/jit.h>

namespace wavejit {
namespace {

void add_runtime(DeviceKind kind, const DeviceOptions& options, Survey& found) {
  try {
    const RuntimeSearch search = search_runtime(kind, options, /*thorough=*/true);
    std::ranges::copy(search.finds, back_inserter(found.runtimes));
    for (unsigned ordinal = 0; search.runtime && ordinal < search.runtime->device_count();
         ++ordinal)
      found.gpus.push_back(search.runtime->open(ordinal, Log())->info());
  } catch (const DeviceError& error) {
    found.runtimes.push_back({.kind = std::string(to_string(kind)), .reason = error.what()});
  }
}

void add_device_libraries(const CompilerOptions& options, Survey& found) {
  const DeviceLibraries libraries =
      read_device_libraries(resolve_settings(options).device_library_folders);
  const std::string arch = found.gpus.empty() ? "gfx942" : found.gpus.front().arch;
  const std::string processor = arch.substr(0, arch.find(':'));
  const DeviceLibrarySet* chosen = choose_set(libraries, processor);
  for (const DeviceLibrarySet& set : libraries.sets) {
    Survey::Find find{.kind = "device-libs", .path = set.folder};
    if (!is_readable(set))
      find.reason = formatted("LLVM {} cannot read them", llvm_version());
    else if (&set == chosen)
      find.used = true;
    else
      find.reason =
          knows(set, processor) ? chosen->folder + " comes first" : "they do not know " + processor;
    found.device_libraries.push_back(std::move(find));
  }
  if (libraries.sets.empty())
    found.device_libraries.push_back(
        {.kind = "device-libs", .reason = "none is in " + libraries.searched});
}

}  // namespace

Survey survey(const JitOptions& options) {
  Survey found;
  for (const DeviceKind kind : {DeviceKind::hip, DeviceKind::hsa})
    add_runtime(kind, options.device, found);
  add_device_libraries(options.compiler, found);
  return found;
}

}  // namespace wavejit
