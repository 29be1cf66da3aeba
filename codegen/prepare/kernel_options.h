// The rules for `KernelOptions` that need no IR.
#pragma once

#include "support/wire.h"

#include <wavejit/tuning.h>

#include <map>
#include <string>
#include <vector>

namespace wavejit {

template <>
struct wire::Members<ArgumentFacts> {
  WAVEJIT_FIELDS(value, alignment, no_alias)
};

template <>
struct wire::Members<KernelOptions> {
  WAVEJIT_FIELDS(interleave, scheduling, min_waves_per_eu, max_waves_per_eu, max_block_size,
                 retry_block_size, max_vgprs, max_sgprs, flush_denormals, fast_math, block,
                 arguments)
};

using KernelOptionsByName = std::map<std::string, KernelOptions>;

/// The name that stands for every kernel.
inline constexpr const char* every_kernel = "*";

/// Throws an `OptionError` for a value that suits no kernel on any GPU.
void check_kernel_options(const KernelOptionsByName& options);

/// The options for every kernel, overridden field by field by the kernel's own.
KernelOptions options_for(const KernelOptionsByName& options, const std::string& kernel);

/// Each option that is set, as the `NAME=VALUE` that `KernelOptions::set` reads.
std::vector<std::string> as_text(const KernelOptions& options);

/// LLVM's name for it, in the `amdgpu-sched-strategy` attribute. Empty for the default.
std::string_view llvm_name(Scheduling scheduling);

}  // namespace wavejit
