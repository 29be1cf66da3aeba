#include "runtime/runtime_search.h"

#include "runtime/rocm_search.h"
#include "support/device_option_table.h"
#include "support/setting.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace wavejit {
namespace {

namespace fs = std::filesystem;

struct Vendor {
  std::string_view title;
  std::string_view stem;
  std::string_view rocm6_version;
  std::optional<fs::path> DeviceOptions::* option;
  std::unique_ptr<backend::GpuRuntime> (*start)(const SharedLibrary&);
};

constexpr Vendor hip{"HIP", "libamdhip64.so", "6.0", &DeviceOptions::hip_library,
                     backend::start_hip};
constexpr Vendor hsa{"HSA", "libhsa-runtime64.so", "1.12", &DeviceOptions::hsa_library,
                     backend::start_hsa};

/// A container that was not given the GPU still shows the driver in sysfs.
bool has_gpu_driver() {
  return std::ranges::any_of(std::array{"/dev/kfd", "/dev/dxg", "/sys/class/kfd/kfd/topology"},
                             [](const char* path) { return access(path, F_OK) == 0; });
}

/// Starts the first that loads, and no other: two copies in a process share no devices or streams.
std::string start_first(const Vendor& vendor, const std::vector<fs::path>& paths,
                        RuntimeSearch& search) {
  std::string failures;
  std::string chosen;
  for (const fs::path& path : paths) {
    Survey::Find find{.path = path, .reason = chosen + " comes first"};
    try {
      if (chosen.empty()) {
        search.runtime = vendor.start(SharedLibrary::open(path));
        chosen = path;
        find.used = search.runtime->device_count() > 0;
        find.reason = find.used ? "" : search.runtime->why_no_device();
      }
    } catch (const DeviceError& error) {
      find.reason = error.what();
      if (find.reason.starts_with(find.path) &&
          find.reason.ends_with("No such file or directory") && !path.has_parent_path())
        continue;
      failures += (failures.empty() ? "" : ", ") + find.reason;
    }
    if (!chosen.empty() && !path.has_parent_path() && chosen != path) continue;
    search.finds.push_back(std::move(find));
  }
  return failures;
}

}  // namespace

bool has_amd_gpu(const fs::path& root) {
  if (access((root / "dev/kfd").c_str(), F_OK) != 0) return false;
  std::error_code error;
  for (const auto& node : fs::directory_iterator(root / "sys/class/kfd/kfd/topology/nodes", error))
    if (unsigned id = 0; std::ifstream(node.path() / "gpu_id") >> id && id != 0) return true;
  return false;
}

RuntimeSearch search_runtime(DeviceKind kind, const DeviceOptions& options, bool thorough) {
  const Vendor& vendor = kind == DeviceKind::hip ? hip : hsa;
  RuntimeSearch search;
  std::string reason = "the amdgpu driver is not loaded";
  if (const auto [path, source] = setting(options, vendor.option); path && !path->empty()) {
    const std::string failure = start_first(vendor, {*path}, search);
    if (!search.runtime)
      throw DeviceError(formatted("{} names no usable {} runtime: {}", source, vendor.title,
                                  failure.empty() ? path->string() + " was not found" : failure));
    if (search.runtime->has_failed())
      throw DeviceError(formatted("the {} runtime that {} names fails to start: {}", vendor.title,
                                  source, search.runtime->why_no_device()));
  } else if (const auto loaded = SharedLibrary::loaded(vendor.stem);
             loaded || thorough || has_gpu_driver()) {
    const std::string failures = start_first(
        vendor,
        loaded ? std::vector{*loaded} : find_rocm_library(vendor.stem, vendor.rocm6_version),
        search);
    reason = formatted("{}. Install ROCm, or set ROCM_PATH or {}",
                       failures.empty() ? formatted("{} was not found", vendor.stem) : failures,
                       row_of(vendor.option).variable);
  }
  if (search.finds.empty()) search.finds.push_back({.reason = reason});
  for (Survey::Find& find : search.finds) find.kind = to_string(kind);
  if (search.runtime && search.runtime->device_count() > 0) return search;
  search.why_no_device = formatted("no {} device: {}", vendor.title,
                                   search.runtime ? search.runtime->why_no_device() : reason);
  search.runtime = nullptr;
  return search;
}

}  // namespace wavejit
