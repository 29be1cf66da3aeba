// Every option of one kernel, once. Parsing, checks, merging, cache keys and the reproducer walk
// this table, and tests/support/test_option_table.py holds the manual to it.
#pragma once

#include "support/option.h"

#include <wavejit/tuning.h>

namespace wavejit {

// clang-format off
template <>
inline constexpr auto option_table<KernelOptions> = std::tuple{
    Option{&KernelOptions::interleave, {.name = "interleave", .most = 16}},
    Option{&KernelOptions::scheduling, {.name = "scheduling",
           .value = "max-occupancy|max-ilp|max-memory-clause|iterative-ilp|"
                    "iterative-min-registers|iterative-max-occupancy"}},
    Option{&KernelOptions::min_waves_per_eu, {.name = "min_waves_per_eu", .least = 1, .most = 20}},
    Option{&KernelOptions::max_waves_per_eu, {.name = "max_waves_per_eu", .least = 1, .most = 20}},
    Option{&KernelOptions::max_block_size, {.name = "max_block_size", .least = 1, .most = 1024}},
    Option{&KernelOptions::retry_block_size, {.name = "retry_block_size", .least = 1, .most = 1024}},
    Option{&KernelOptions::max_vgprs, {.name = "max_vgprs", .least = 16, .most = 1024}},
    Option{&KernelOptions::max_sgprs, {.name = "max_sgprs", .least = 24, .most = 128}},
    Option{&KernelOptions::flush_denormals, {.name = "flush_denormals"}},
    Option{&KernelOptions::fast_math, {.name = "fast_math"}},
    Option{&KernelOptions::block, {.name = "block", .least = 1, .most = 1024}},
    Option{&KernelOptions::arguments, {.name = "argK"}},
};
// clang-format on

static_assert(has_a_row_for_each_field<KernelOptions>);

}  // namespace wavejit
