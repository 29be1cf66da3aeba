#include "jit/device_libraries.h"

#include "support/environment.h"
#include "support/files.h"

#include <algorithm>

namespace wavejit {
namespace {

namespace fs = std::filesystem;

/// The last match of a path with `*` in it, which is the newest version; else the path itself.
fs::path expand(const fs::path& pattern) {
  const std::vector<fs::path> matches = expand_path(pattern);
  return matches.empty() ? pattern : matches.back();
}

/// ROCm ships a file for each GPU that it knows, such as `oclc_isa_version_90a.bc`.
std::vector<std::string> known_processors(const fs::path& folder) {
  constexpr std::string_view prefix = "oclc_isa_version_";
  std::vector<std::string> processors;
  std::error_code error;
  for (fs::directory_iterator file(folder, error); !error && file != fs::directory_iterator();
       file.increment(error))
    if (const std::string stem = file->path().stem(); stem.starts_with(prefix))
      processors.push_back("gfx" + stem.substr(prefix.size()));
  std::ranges::sort(processors);
  return processors;
}

}  // namespace

std::vector<fs::path> usual_device_library_folders() {
  std::vector<fs::path> folders;
  if (const auto folder = environment_variable("HIP_DEVICE_LIB_PATH"))
    folders.emplace_back(*folder);
  const auto add_prefix = [&](const fs::path& prefix) {
    for (const char* inner :
         {"amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/llvm/lib/clang/*/lib/amdgcn/bitcode"})
      folders.push_back(prefix / inner);
  };
  for (const char* variable : {"ROCM_PATH", "CONDA_PREFIX"})
    if (const auto prefix = environment_variable(variable)) add_prefix(*prefix);
  add_prefix("/opt/rocm");
  folders.emplace_back("/opt/rocm-*/amdgcn/bitcode");

  // A distribution's serve only from ROCm 6 on: older ones lay the heap out differently.
  for (const char* pattern :
       {"/usr/lib/*-linux-gnu/amdgcn/bitcode", "/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode",
        "/usr/lib64/amdgcn/bitcode", "/usr/lib64/rocm/llvm/lib/clang/*/amdgcn/bitcode"}) {
    const fs::path folder = expand(pattern);
    if (std::error_code error; fs::exists(folder / "oclc_isa_version_1200.bc", error))
      folders.push_back(folder);
  }
  const fs::path own = library_folder();
  folders.push_back(own / "device-libs");
  folders.push_back(own.parent_path() / "share/wavejit/device-libs");
  return folders;
}

DeviceLibraries read_device_libraries(const std::vector<fs::path>& folders) {
  DeviceLibraries found;
  for (const fs::path& pattern : folders) {
    const fs::path folder = expand(pattern);
    std::error_code error;
    const auto is_same = [&](const auto& set) { return fs::equivalent(set.folder, folder, error); };
    if (std::ranges::any_of(found.sets, is_same)) continue;
    const auto read = [&](const char* name) {
      return fs::exists(folder / name, error) ? read_file(folder / name) : std::string();
    };
    DeviceLibrarySet set{folder, read("ocml.bc"), read("ockl.bc")};
    if (set.ocml.empty() && set.ockl.empty()) {
      found.searched += (found.searched.empty() ? "" : ", ") + folder.string();
      continue;
    }
    set.processors = known_processors(folder);
    found.sets.push_back(std::move(set));
  }
  return found;
}

Key key_of(const DeviceLibraries& libraries) {
  Key key = hash_parts({"device libraries"});
  for (const DeviceLibrarySet& set : libraries.sets) {
    // With one set there is no choice for the list of GPUs to decide.
    key = hash_parts({key.bytes(), set.ocml, set.ockl,
                      libraries.sets.size() > 1 ? wire::encode(set.processors) : ""});
  }
  return key;
}

}  // namespace wavejit
