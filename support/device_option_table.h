// Every option of a device, a load and a launch, once. See option_table.h for who walks them.
#pragma once

#include "support/option.h"

#include <wavejit/jit.h>

namespace wavejit {

// clang-format off
template <>
inline constexpr auto option_table<DeviceOptions> = std::tuple{
    Option{&DeviceOptions::kind, {.name = "device", .value = "cpu|hip|hsa|gcn",
           .help = "Default: a GPU if there is one, else the CPU", .variable = "WAVEJIT_DEVICE"}},
    Option{&DeviceOptions::ordinal, {.name = "ordinal", .value = "N",
           .help = "Which GPU, counted from 0", .most = 1023}},
    Option{&DeviceOptions::arch, {.name = "arch", .value = "TARGET_ID",
           .help = "The GPU that an emulated device stands in for", .flag = no_flag}},
    Option{&DeviceOptions::check, {.name = "check",
           .help = "Make all checks of an emulated device, or none. Default: only of bounds"}},
    Option{&DeviceOptions::races, {.name = "races",
           .help = "--check, which also looks for races on global memory"}},
    Option{&DeviceOptions::run_optimized, {.name = "run_optimized",
           .help = "Run the IR from after the optimiser, on the CPU device"}},
    Option{&DeviceOptions::verify, {.name = "verify",
           .help = "Run both the IR and the machine code, and compare their results"}},
    Option{&DeviceOptions::rough, {.name = "rough",
           .help = "Make approximate instructions err as far as they may, on the gcn device"}},
    Option{&DeviceOptions::profile, {.name = "profile",
           .help = "Count what each source line executes, on the gcn device", .flag = no_flag}},
    Option{&DeviceOptions::hip_library, {.name = "hip_library", .help = "HIP's shared library",
           .variable = "WAVEJIT_HIP_LIBRARY", .flag = no_flag}},
    Option{&DeviceOptions::hsa_library, {.name = "hsa_library", .help = "ROCr's shared library",
           .variable = "WAVEJIT_HSA_LIBRARY", .flag = no_flag}},
};

template <>
inline constexpr auto option_table<LoadOptions> = std::tuple{
    Option{&LoadOptions::lazy, {.name = "lazy",
           .help = "Compile a kernel when it is first asked for", .flag = no_flag}},
};

/// The grid, the block and the stream have types of their own in each language.
template <>
inline constexpr auto option_table<LaunchConfig> = std::tuple{
    Option{&LaunchConfig::shared_bytes, {.name = "shared", .value = "BYTES",
           .help = "Dynamic LDS for each workgroup"}},
    Option{&LaunchConfig::cooperative, {.name = "cooperative",
           .help = "Run all workgroups at once, so that they may wait for each other"}},
    Option{&LaunchConfig::stack_bytes, {.name = "stack_bytes", .value = "N",
           .help = "The dynamic stack of each lane. Default: 4096"}},
    Option{&LaunchConfig::time_limit, {.name = "time_limit", .value = "SECONDS",
           .help = "Stop the kernel after this long, on an emulated device"}},
};
// clang-format on

}  // namespace wavejit
