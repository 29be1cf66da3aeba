#pragma once

#include "tests/helpers.h"

#include <wavejit/jit.h>
#include <wavejit/wavejit.h>

#include <cstdint>
#include <vector>

namespace wavejit::test::tuning {

/// With a memory cache that all these tests share. The target is gfx942 unless the options say.
CodeObject compile(std::string_view ir, CompileOptions options = {});

/// The report's remarks about one function, joined by newlines.
std::string remarks_on(const CodeObject& code, std::string_view function);

/// On the CPU device: the IR from before the optimiser, or from after it.
Module load_original(std::string_view ir, const CompileOptions& options = {});
Module load_optimised(std::string_view ir, const CompileOptions& options = {});

/// Runs a kernel of (out, x, index, n, stride) on seeded data, and returns the bits of `out`.
std::vector<std::uint32_t> run(const Module& module, std::string_view kernel, int n, int stride);

}  // namespace wavejit::test::tuning
