// The rules for `KernelOptions` that need no IR.
#pragma once

#include "support/kernel_option_table.h"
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
struct wire::Members<KernelOptions> : wire::MembersInTable<KernelOptions> {};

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
