// The kernels that LLVM adds to call a module's constructors and destructors. A runtime launches
// each once, with one work-item.
#pragma once

#include <string_view>

namespace wavejit {

inline constexpr std::string_view constructors_kernel = "amdgcn.device.init";
inline constexpr std::string_view destructors_kernel = "amdgcn.device.fini";

inline bool is_lifetime_kernel(std::string_view name) {
  return name == constructors_kernel || name == destructors_kernel;
}

}  // namespace wavejit
