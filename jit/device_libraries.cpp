#include "jit/device_libraries.h"

#include "support/environment.h"
#include "support/files.h"

#include <glob.h>

namespace wavejit {
namespace {

namespace fs = std::filesystem;

/// The last match of a path with `*` in it, which is the newest version; else the path itself.
fs::path expand(const fs::path& pattern) {
  fs::path match = pattern;
  std::error_code error;
  if (pattern.native().find('*') == std::string::npos || fs::exists(pattern, error)) return match;
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only tilde expansion is, and that is off
  if (glob(pattern.c_str(), 0, nullptr, &found) == 0) match = found.gl_pathv[found.gl_pathc - 1];
  globfree(&found);
  return match;
}

}  // namespace

std::vector<fs::path> usual_device_library_folders() {
  const fs::path own = library_folder();
  std::vector<fs::path> folders{own / "device-libs",
                                own.parent_path() / "share/wavejit/device-libs"};
  if (const auto folder = environment_variable("HIP_DEVICE_LIB_PATH"))
    folders.emplace_back(*folder);
  const auto add_prefix = [&](const fs::path& prefix) {
    for (const char* inner : {"amdgcn/bitcode", "lib/amdgcn/bitcode"})
      folders.push_back(prefix / inner);
  };
  for (const char* variable : {"ROCM_PATH", "CONDA_PREFIX"})
    if (const auto prefix = environment_variable(variable)) add_prefix(*prefix);
  for (const char* folder :
       {"/opt/rocm/amdgcn/bitcode", "/opt/rocm/lib/llvm/lib/clang/*/lib/amdgcn/bitcode",
        "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode", "/usr/lib/*-linux-gnu/amdgcn/bitcode",
        "/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode", "/usr/lib64/amdgcn/bitcode",
        "/usr/lib64/rocm/llvm/lib/clang/*/amdgcn/bitcode", "/opt/rocm-*/amdgcn/bitcode"})
    folders.emplace_back(folder);
  return folders;
}

DeviceLibraries read_device_libraries(const std::vector<fs::path>& folders) {
  DeviceLibraries missing;
  for (const fs::path& pattern : folders) {
    const fs::path folder = expand(pattern);
    const auto read = [&](const char* name) {
      std::error_code error;
      return fs::exists(folder / name, error) ? read_file(folder / name) : std::string();
    };
    DeviceLibraries libraries{read("ocml.bc"), read("ockl.bc"), folder};
    if (!libraries.ocml.empty() || !libraries.ockl.empty()) return libraries;
    missing.origin += (missing.origin.empty() ? "" : ", ") + folder.string();
  }
  return missing;
}

}  // namespace wavejit
