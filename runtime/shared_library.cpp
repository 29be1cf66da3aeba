#include "runtime/shared_library.h"

#include "support/environment.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <dlfcn.h>
#include <link.h>

#include <vector>

namespace wavejit {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> candidates(std::string_view stem,
                                 std::span<const std::string_view> suffixes) {
  std::vector<fs::path> folders;
  if (const auto torch = SharedLibrary::loaded("libtorch")) folders.push_back(torch->parent_path());
  folders.emplace_back();  // a bare name searches LD_LIBRARY_PATH and ldconfig's cache
  if (const auto rocm = environment_variable("ROCM_PATH"))
    folders.push_back(fs::path(*rocm) / "lib");
  folders.emplace_back("/opt/rocm/lib");

  std::vector<fs::path> paths;
  for (const fs::path& folder : folders)
    for (const std::string_view suffix : suffixes)
      paths.push_back(folder / formatted("{}{}", stem, suffix));
  return paths;
}

}  // namespace

SharedLibrary SharedLibrary::open(const fs::path& path) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) throw DeviceError(dlerror());
  return {handle, path};
}

SharedLibrary SharedLibrary::find(std::string_view stem,
                                  std::span<const std::string_view> suffixes) {
  if (const auto path = loaded(stem)) return open(*path);
  std::string tried;
  for (const fs::path& path : candidates(stem, suffixes)) {
    try {
      return open(path);
    } catch (const DeviceError& error) {
      const std::string_view reason = error.what();
      const bool absent =
          reason.starts_with(path.native()) && reason.ends_with("No such file or directory");
      tried += formatted("{}{}", tried.empty() ? "" : ", ", path.native());
      if (!absent) tried += formatted(" ({})", reason);
    }
  }
  throw DeviceError(formatted("cannot load {}; tried {}", stem, tried));
}

std::optional<fs::path> SharedLibrary::loaded(std::string_view stem) {
  struct Search {
    std::string_view stem;
    const char* found = nullptr;
  } search{stem};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* data) {
        auto& wanted = *static_cast<Search*>(data);
        const std::string_view path = library->dlpi_name;
        if (!path.substr(path.rfind('/') + 1).starts_with(wanted.stem)) return 0;
        wanted.found = library->dlpi_name;
        return 1;
      },
      &search);
  if (search.found == nullptr) return std::nullopt;
  return search.found;
}

void* SharedLibrary::address_of(const char* name) const { return dlsym(handle_, name); }

void SharedLibrary::reject_missing(const char* name) const {
  throw DeviceError(formatted("{} has no function {}", in_quotes(path_), name));
}

}  // namespace wavejit
