// Times launches beside a bare hipModuleLaunchKernel, on the recording HIP library, and prints one
// JSON object. Each figure is the median of interleaved samples.

#include "tests/runtime/recording/recorder.h"

#include <wavejit/wavejit.h>

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#define HIP_FUNCTION(name) wavejit::recording::function_of<decltype(name)>(RECORDING_HIP, #name)

namespace {

constexpr int samples = 101;
constexpr int launches_per_sample = 5000;
constexpr std::string_view ir =
    "define amdgpu_kernel void @k(ptr addrspace(1) %y, ptr addrspace(1) %x, float %a, i32 %n) {\n"
    "  ret void\n"
    "}\n";

void check(hipError_t error) {
  if (error != hipSuccess) throw std::runtime_error("HIP error " + std::to_string(error));
}

template <class Launch>
double ns_per_launch(const Launch& launch) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches_per_sample; ++i) launch();
  const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
  return spent.count() / launches_per_sample;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void run() {
  // It shows two GPUs, so each of our launches also pays for asking which is current.
  wavejit::recording::Recorder& recorder = wavejit::recording::recorder_of(RECORDING_HIP);
  recorder.queue_launches = false;
  const wavejit::Jit jit(
      {.device = {.kind = wavejit::DeviceKind::hip, .hip_library = RECORDING_HIP},
       .compiler = {.cache = false}});
  const wavejit::Kernel kernel = jit.load(ir).kernel("k");
  const wavejit::Buffer y = jit.device().allocate(4096);
  const wavejit::Buffer x = jit.device().allocate(4096);
  const wavejit::LaunchConfig config{.grid = 4, .block = 256};
  const wavejit::PreparedLaunch prepared = kernel.prepare(config, y, x, 2.0F, 1024);

  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  check(HIP_FUNCTION(hipModuleLoadData)(&module, kernel.code().bytes().data()));
  check(HIP_FUNCTION(hipModuleGetFunction)(&function, module, "k"));
  const auto launch_kernel = HIP_FUNCTION(hipModuleLaunchKernel);
  struct {
    void* y;
    void* x;
    float a;
    int n;
  } block{y.data(), x.data(), 2.0F, 1024};
  std::size_t size = sizeof block;
  std::array<void*, 5> extra{HIP_LAUNCH_PARAM_BUFFER_POINTER, &block, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                             &size, HIP_LAUNCH_PARAM_END};

  std::vector<double> bare_ns;
  std::vector<double> prepared_ns;
  std::vector<double> plain_ns;
  for (int sample = 0; sample < samples; ++sample) {
    bare_ns.push_back(ns_per_launch([&] {
      check(launch_kernel(function, 4, 1, 1, 256, 1, 1, 0, nullptr, nullptr, extra.data()));
    }));
    prepared_ns.push_back(ns_per_launch([&] { prepared.launch(); }));
    plain_ns.push_back(ns_per_launch([&] { kernel.launch(config, y, x, 2.0F, 1024); }));
  }
  check(HIP_FUNCTION(hipModuleUnload)(module));
  if (recorder.completed_launches != std::size_t{3} * samples * launches_per_sample)
    throw std::runtime_error("not every launch reached the library");

  std::printf("{\"bare_ns\": %.1f, \"prepared_ns\": %.1f, \"overhead_ns\": %.1f, "
              "\"unprepared_ns\": %.1f, \"samples\": %d, \"launches_per_sample\": %d}\n",
              median(bare_ns), median(prepared_ns), median(prepared_ns) - median(bare_ns),
              median(plain_ns), samples, launches_per_sample);
}

}  // namespace

int main() {
  try {
    run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wavejit_launch_bench: %s\n", error.what());
    return 1;
  }
}
