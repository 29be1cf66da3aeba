// The rules for `KernelOptions` that need no IR.
#pragma once

#include <wavejit/tuning.h>

#include <map>
#include <string>

namespace wavejit {

using KernelOptionsByName = std::map<std::string, KernelOptions>;

/// The name that stands for every kernel.
inline constexpr const char* every_kernel = "*";

/// Throws an `OptionError` for a value that suits no kernel on any GPU.
void check_kernel_options(const KernelOptionsByName& options);

/// The options for every kernel, overridden field by field by the kernel's own.
KernelOptions options_for(const KernelOptionsByName& options, const std::string& kernel);

/// LLVM's name for it, in the `amdgpu-sched-strategy` attribute. Empty for the default.
std::string_view llvm_name(Scheduling scheduling);

}  // namespace wavejit
