// What hints, spill repair and specialisation do to the code of the test kernels.
// Usage: wavejit_hints_bench [ARCH]
#include "bench/hints/loads_in_flight.h"

#include <wavejit/jit.h>
#include <wavejit/wavejit.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <random>

namespace wavejit::bench {
namespace {

constexpr std::array latency_bound{"gather",      "grid_stride_sum", "strict_dot",
                                   "copy_scaled", "update_in_place", "arg_max"};

std::string read_input(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw IoError("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

class Bench {
public:
  explicit Bench(std::string arch) : arch_(std::move(arch)) {}

  void loads() const {
    const std::string ir = read_input(WAVEJIT_HINT_KERNELS "/loops.gfx942.bc");
    const CodeObject plain = compile(ir, {.interleave = 0});
    const CodeObject hinted = compile(ir, {});
    std::printf("Loads in flight on %s, without hints -> with them. This is a static measure.\n",
                arch_.c_str());
    std::printf("%-18s %17s %9s %9s %9s\n", "kernel", "before first wait", "peak", "VGPRs",
                "waves");
    for (const char* name : latency_bound) {
      const LoadsInFlight before = loads_in_flight(plain, name);
      const LoadsInFlight after = loads_in_flight(hinted, name);
      std::printf("%-18s %11u -> %2u %3u -> %2u %3u -> %2u %3u -> %2u\n", name,
                  before.before_first_wait, after.before_first_wait, before.peak, after.peak,
                  plain.kernel(name).vgprs, hinted.kernel(name).vgprs, plain.kernel(name).occupancy,
                  hinted.kernel(name).occupancy);
    }
  }

  void remainders() const {
    const std::string ir = read_input(WAVEJIT_HINT_KERNELS "/tails.gfx942.bc");
    std::vector<CodeObject> builds;
    for (const unsigned count : {2U, 4U, 8U}) builds.push_back(compile(ir, {.interleave = count}));
    std::printf("\nVGPRs with any trip count / with one that divides evenly\n");
    std::printf("%-20s %9s %9s %9s\n", "kernel", "count 2", "count 4", "count 8");
    for (const KernelInfo& kernel : builds.front().kernels()) {
      if (kernel.name.ends_with("_even")) continue;
      std::printf("%-20s", kernel.name.c_str());
      for (const CodeObject& code : builds)
        std::printf(" %3u / %3u", code.kernel(kernel.name).vgprs,
                    code.kernel(kernel.name + "_even").vgprs);
      std::printf("\n");
    }
  }

  /// These kernels were written to spill on one GPU each, so they keep their own.
  void repairs() const {
    std::printf("\nBytes of scratch, before repair -> after\n");
    CompileOptions options{.spills = SpillPolicy::retry};
    print_repairs(compiler_.compile(
        read_input(WAVEJIT_TESTS_FOLDER "/data/corpus/clang/spills.gfx942.ll"), options));
    options.kernel_options["unstated_block"].retry_block_size = 256;
    options.kernel_options["over_interleaved"].interleave = 16;
    print_repairs(
        compiler_.compile(read_input(WAVEJIT_HINT_KERNELS "/spilling.gfx942.bc"), options));
    print_repairs(compiler_.compile(
        read_input(WAVEJIT_TESTS_FOLDER "/data/corpus/triton/attention.gfx1100.ll"),
        {.arch = "gfx1100", .spills = SpillPolicy::retry}));
  }

  void specialisations() const {
    std::printf("\n%-58s %12s %9s %9s\n", "Specialised for", "instructions", "VGPRs", "SGPRs");
    print_saving(WAVEJIT_TESTS_FOLDER "/data/corpus/clang/matmul.gfx942.ll", "tiled_matmul",
                 {{"block", "16,16"}, {"arg3", "512"}, {"arg4", "512"}, {"arg5", "512"}});
    print_saving(WAVEJIT_TESTS_FOLDER "/data/corpus/clang/saxpy.gfx942.ll", "saxpy",
                 {{"block", "256"}, {"arg2", "1"}});
    print_saving(WAVEJIT_HINT_KERNELS "/loops.gfx942.bc", "strict_dot",
                 {{"block", "256"}, {"arg3", "16"}});
    print_saving(WAVEJIT_HINT_KERNELS "/loops.gfx942.bc", "unsigned_stride_sum",
                 {{"block", "256"}, {"arg4", "256"}});
  }

  void times() const {
    const DeviceOptions gpu{.kind = DeviceKind::hip};
    if (Device::count(gpu) == 0) {
      std::printf("\nThere is no AMD GPU here, so no kernel was timed.\n");
      return;
    }
    const Jit jit(Device(gpu), compiler_);
    const std::string ir = read_input(WAVEJIT_HINT_KERNELS "/loops.gfx942.bc");
    const Module plain = jit.load(ir, {.interleave = 0, .retarget = true});
    const Module hinted = jit.load(ir, {.retarget = true});
    std::printf("\nMilliseconds on %s, without hints -> with them (best of %d)\n",
                jit.device().info().name.c_str(), samples);
    const Workload work(jit.device());
    for (const char* name : latency_bound) {
      std::array best{1e30, 1e30};
      for (int sample = 0; sample < 2 * samples; ++sample)
        best[sample % 2] =
            std::min(best[sample % 2], work.time((sample % 2 == 0 ? plain : hinted).kernel(name)));
      std::printf("%-18s %8.3f -> %8.3f  %.2fx\n", name, best[0], best[1], best[0] / best[1]);
    }
  }

private:
  static constexpr int samples = 10;

  /// One wave on each compute unit, so that other waves cannot hide the latency.
  class Workload {
  public:
    explicit Workload(const Device& device)
        : device_(device), out_(device.allocate(4 * elements)), x_(device.allocate(4 * elements)) {
      std::vector<int> order(elements);
      std::iota(order.begin(), order.end(), 0);
      std::shuffle(order.begin(), order.end(), std::mt19937(1));
      index_ = device.upload(order);
      out_.fill(0);
      x_.fill(0);
    }

    [[nodiscard]] double time(const Kernel& kernel) const {
      const int blocks = static_cast<int>(std::clamp(device_.info().compute_units, 1U, 1024U));
      const bool steps_by_one =
          kernel.info().name == "gather" || kernel.info().name == "strict_dot";
      const int n = steps_by_one ? (blocks * 64) + 4096 : static_cast<int>(elements);
      const Stream stream = device_.default_stream();
      const Event start = stream.record();
      kernel.launch({.grid = blocks, .block = 64}, out_, x_, index_, n, blocks * 64);
      return stream.record().since(start).count();
    }

  private:
    static constexpr std::size_t elements = std::size_t{1} << 22U;
    Device device_;
    Buffer out_;
    Buffer x_;
    Buffer index_;
  };

  [[nodiscard]] CodeObject compile(const std::string& ir, CompileOptions options) const {
    options.arch = arch_;
    options.retarget = true;
    options.spills = SpillPolicy::allow;
    return compiler_.compile(ir, options);
  }

  static void print_repairs(const CodeObject& code) {
    for (const KernelInfo& kernel : code.kernels()) {
      std::optional<std::uint32_t> before;
      std::string kept;
      for (const RepairAttempt& attempt : code.report()->repairs) {
        if (attempt.kernel != kernel.name) continue;
        before = before.value_or(attempt.scratch_bytes);
        if (attempt.kept) kept += (kept.empty() ? "" : ", ") + attempt.change;
      }
      if (before)
        std::printf("%-18s %-8s %5u -> %5u  %s\n", kernel.name.c_str(), code.arch().c_str(),
                    *before, kernel.scratch_bytes, kept.c_str());
    }
  }

  void print_saving(const std::string& input, const std::string& kernel,
                    const std::vector<std::pair<std::string, std::string>>& facts) const {
    const std::string ir = read_input(input);
    CompileOptions options{.only = {kernel}};
    const CodeObject before = compile(ir, options);
    std::string label = kernel + ":";
    for (const auto& [name, value] : facts) {
      options.kernel_options[kernel].set(name, value);
      label.append(" ").append(name).append("=").append(value);
    }
    const CodeObject after = compile(ir, options);
    std::printf("%-58s %5zu -> %3zu %3u -> %2u %3u -> %2u\n", label.c_str(),
                count_instructions(before, kernel), count_instructions(after, kernel),
                before.kernel(kernel).vgprs, after.kernel(kernel).vgprs,
                before.kernel(kernel).sgprs, after.kernel(kernel).sgprs);
  }

  std::string arch_;
  Compiler compiler_{{.cache = false, .log = {.level = LogLevel::error}}};
};

}  // namespace
}  // namespace wavejit::bench

int main(int count, char** arguments) {
  try {
    const wavejit::bench::Bench bench(count > 1 ? arguments[1] : "gfx942");
    bench.loads();
    bench.remainders();
    bench.repairs();
    bench.specialisations();
    bench.times();
  } catch (const wavejit::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
