// Every option of a compile, once. The command, the C API, Python, the cache keys, the workers and
// the reproducer walk these tables, and tests/support/test_option_table.py holds the manual to
// them.
#pragma once

#include "support/option.h"

#include <wavejit/compiler.h>

namespace wavejit {

// clang-format off
template <>
inline constexpr auto option_table<CompileOptions> = std::tuple{
    Option{&CompileOptions::arch, {.name = "arch", .value = "TARGET_ID",
           .help = "Such as gfx942 or gfx90a:xnack-", .stage = Stage::plan, .flag = no_flag}},
    Option{&CompileOptions::name, {.name = "name",
           .help = "What messages, dumps and traces call the input", .flag = no_flag}},
    Option{&CompileOptions::opt_level, {.name = "opt_level", .value = "N",
           .help = "0 to 3. Default: 3", .stage = Stage::unit, .most = 3}},
    Option{&CompileOptions::interleave, {.name = "interleave", .value = "N",
           .help = "The count hinted to innermost loops; 0 is off. "
                   "Default: 8, where it does no harm",
           .stage = Stage::unit, .variable = "WAVEJIT_INTERLEAVE", .most = 16}},
    Option{&CompileOptions::preoptimized, {.name = "preoptimized",
           .help = "Skip the IR passes", .stage = Stage::unit}},
    Option{&CompileOptions::split, {.name = "split",
           .help = "Compile the module as one unit", .stage = Stage::plan, .flag = "--no-split"}},
    Option{&CompileOptions::retarget, {.name = "retarget",
           .help = "Replace the GPU that the IR names", .stage = Stage::plan}},
    Option{&CompileOptions::code_object_version, {.name = "code_object_version", .value = "N",
           .help = "4, 5 or 6. Default: the module's own, else 5",
           .stage = Stage::plan, .least = 4, .most = 6}},
    Option{&CompileOptions::wave_size, {.name = "wave_size", .value = "32|64",
           .help = "Default: the kernel's own, else the GPU's", .stage = Stage::plan}},
    Option{&CompileOptions::link, {.name = "link", .value = "LIBRARY",
           .help = "Take missing definitions from this IR or archive; may be repeated",
           .stage = Stage::plan}},
    Option{&CompileOptions::spills, {.name = "spills",
           .value = "allow|warn|reject|retry|reject-early",
           .help = "What to do about a kernel that uses scratch. Default: warn",
           .stage = Stage::unit}},
    Option{&CompileOptions::only, {.name = "only", .value = "NAME",
           .help = "Compile only this kernel; may be repeated", .stage = Stage::link}},
    Option{&CompileOptions::kernel_options, {.name = "kernel_options", .value = "[KERNEL:]NAME=VALUE",
           .help = "Such as max-vgprs=64, or saxpy:arg3=1024 to specialise; may be repeated",
           .stage = Stage::plan, .flag = "--kernel-option"}},
    Option{&CompileOptions::features, {.name = "features", .value = "LIST",
           .help = "Target features, such as +cumode,-real-true16", .stage = Stage::plan}},
    Option{&CompileOptions::fp_contract, {.name = "fp_contract", .value = "off|on|fast",
           .help = "Which multiplies and adds may fuse. Default: what the IR says",
           .stage = Stage::plan}},
    Option{&CompileOptions::slp, {.name = "slp",
           .help = "Skip the SLP vectoriser", .stage = Stage::unit, .flag = "--no-slp"}},
    Option{&CompileOptions::llvm_option, {.name = "llvm_option", .value = "NAME=VALUE",
           .help = "One of LLVM's own options; may be repeated", .stage = Stage::unit}},
    Option{&CompileOptions::emit, {.name = "emit", .value = "hsaco|gcn|opt",
           .help = "Write the code object, its assembly or its optimised IR", .stage = Stage::link}},
    Option{&CompileOptions::cache_only, {.name = "cache_only",
           .help = "Fail in place of compiling what no cache holds"}},
    Option{&CompileOptions::merge, {.name = "merge", .value = "MODULE",
           .help = "Join this module to the input, whole; may be repeated", .stage = Stage::plan}},
};

template <>
inline constexpr auto option_table<CompilerOptions> = std::tuple{
    Option{&CompilerOptions::jobs, {.name = "jobs", .value = "N",
           .help = "Threads. Default: the usable cores",
           .variable = "WAVEJIT_JOBS", .least = 1, .most = 4096, .flag = "-j,--jobs"}},
    Option{&CompilerOptions::cache, {.name = "cache",
           .help = "Neither read nor fill any cache", .flag = "--no-cache"}},
    Option{&CompilerOptions::cache_dir, {.name = "cache_dir", .value = "DIR",
           .help = "The disk cache", .variable = "WAVEJIT_CACHE_DIR"}},
    Option{&CompilerOptions::cache_max_size, {.name = "cache_max_size", .value = "SIZE",
           .help = "The disk cache's bound, such as 500M",
           .variable = "WAVEJIT_CACHE_MAX_SIZE", .least = 1, .flag = no_flag}},
    Option{&CompilerOptions::memory_cache_max_size, {.name = "memory_cache_max_size",
           .help = "The memory cache's bound", .flag = no_flag}},
    Option{&CompilerOptions::remote_cache, {.name = "remote_cache",
           .help = "The URL of a shared cache",
           .variable = "WAVEJIT_REMOTE_CACHE", .flag = no_flag}},
    Option{&CompilerOptions::remote_secret, {.name = "remote_secret",
           .help = "Signs and checks its entries",
           .variable = "WAVEJIT_REMOTE_SECRET", .flag = no_flag}},
    Option{&CompilerOptions::device_libs, {.name = "device_libs", .value = "DIR",
           .help = "The folder of ocml.bc and ockl.bc", .variable = "WAVEJIT_DEVICE_LIBS"}},
    Option{&CompilerOptions::isolate, {.name = "isolate", 
           .help = "Insist on worker processes, or use none. Default: use them if they start"}},
    Option{&CompilerOptions::timeout, {.name = "timeout", .value = "SECONDS",
           .help = "The longest that a worker may take; implies --isolate"}},
    Option{&CompilerOptions::memory_limit, {.name = "memory_limit", .value = "SIZE",
           .help = "The most that a worker may hold; implies --isolate", .least = 1}},
    Option{&CompilerOptions::dump, {.name = "dump", .help = "What to dump, as a comma list",
           .variable = "WAVEJIT_DUMP", .flag = no_flag}},
    Option{&CompilerOptions::dump_dir, {.name = "dump_dir", .help = "Where dumps go",
           .variable = "WAVEJIT_DUMP_DIR", .flag = no_flag}},
    Option{&CompilerOptions::override_dir, {.name = "override_dir", .help = "Edited dumps to use",
           .variable = "WAVEJIT_OVERRIDE_DIR", .flag = no_flag}},
    Option{&CompilerOptions::trace, {.name = "trace", .help = "A file for a trace",
           .variable = "WAVEJIT_TRACE", .flag = no_flag}},
    Option{&CompilerOptions::log, {.name = "log", .value = "trace|debug|info|warn|error|off",
           .help = "The least level to log", .variable = "WAVEJIT_LOG", .flag = no_flag}},
};
// clang-format on

}  // namespace wavejit
