#include "tests/codegen/hints/fixtures.h"

#include <bit>
#include <cmath>
#include <random>

namespace wavejit::test::tuning {
namespace {

const Compiler& compiler() {
  static const Compiler shared({.cache_dir = ""});
  return shared;
}

Module load(std::string_view ir, const CompileOptions& options, bool optimised) {
  return Jit(Device({.kind = DeviceKind::cpu, .run_optimized = optimised}), compiler())
      .load(ir, options);
}

}  // namespace

CodeObject compile(std::string_view ir, CompileOptions options) {
  if (options.arch.empty()) options.arch = "gfx942";
  return compiler().compile(ir, options);
}

std::string remarks_on(const CodeObject& code, std::string_view function) {
  std::string text;
  for (const std::string& remark : code.report()->remarks)
    if (remark.starts_with("'" + std::string(function) + "'")) text += remark + "\n";
  return text;
}

Module load_original(std::string_view ir, const CompileOptions& options) {
  return load(ir, options, false);
}

Module load_optimised(std::string_view ir, const CompileOptions& options) {
  return load(ir, options, true);
}

std::vector<std::uint32_t> run(const Module& module, std::string_view kernel, int n, int stride) {
  constexpr std::size_t size = 2048;
  std::mt19937 random(static_cast<unsigned>((n * 100) + stride));
  std::vector<std::uint32_t> out(size);
  std::vector<std::uint32_t> x(size);
  std::vector<int> index(size);
  for (std::size_t i = 0; i < size; ++i) {
    // Magnitudes far apart, so that any other order of a sum shows in its last bits.
    const float fraction = static_cast<float>(random() % 2000001) / 1e6F - 1;
    const float value = std::ldexp(fraction, static_cast<int>(random() % 12) - 4);
    x[i] = std::bit_cast<std::uint32_t>(value);
    out[i] = std::bit_cast<std::uint32_t>(fraction);
    index[i] = static_cast<int>(random() % 7);
  }
  module.kernel(kernel).launch({.grid = 1, .block = 3}, out, x, index, n, stride);
  return out;
}

}  // namespace wavejit::test::tuning
