// Finds and starts a vendor's runtime, from the options, the environment and what is installed.
#pragma once

#include "runtime/gpu_runtime.h"

#include <wavejit/jit.h>

namespace wavejit {

struct RuntimeSearch {
  std::unique_ptr<backend::GpuRuntime> runtime;  ///< Null unless it has a GPU.
  std::vector<Survey::Find> finds;
  std::string why_no_device;
};

/// `kind` is HIP or HSA. Unless it is `thorough`, a search that the driver's absence has settled is
/// not made, since loading ROCm is slow. Throws `DeviceError` if a library that the caller named
/// cannot be used.
RuntimeSearch search_runtime(DeviceKind kind, const DeviceOptions& options, bool thorough);

/// Whether the driver has a GPU, and this process has been given the driver.
bool has_amd_gpu(const std::filesystem::path& root = "/");

}  // namespace wavejit
