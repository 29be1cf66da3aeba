#pragma once

#include <wavejit/kernel_info.h>

#include <cstddef>
#include <span>

namespace wavejit {

/// Throws a `LaunchError` if the packed arguments break a fact that the kernel was specialised
/// for. `buffer_sizes` is by argument position, with 0 for a size that is not known.
/// Allocates nothing unless it throws.
void check_assumptions(const KernelInfo& kernel, std::span<const std::byte> packed_arguments,
                       std::span<const std::size_t> buffer_sizes = {});

}  // namespace wavejit
