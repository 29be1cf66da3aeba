#pragma once

#include <wavejit/kernel_info.h>
#include <wavejit/options.h>

#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

/// Returns a warning for each kernel that uses the stack, or throws one `SpillError` for them all.
std::vector<std::string> apply_spill_policy(SpillPolicy policy, std::string_view arch,
                                            const std::vector<KernelInfo>& kernels);

}  // namespace wavejit
