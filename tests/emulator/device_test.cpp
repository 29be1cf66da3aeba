#include "tests/helpers.h"

#include <wavejit/wavejit.h>

#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <thread>

namespace wavejit {
namespace {

using test::data_file;

Jit cpu_jit(DeviceOptions device = {}, CompilerOptions compiler = {}) {
  device.kind = DeviceKind::cpu;
  return Jit({.device = std::move(device), .compiler = std::move(compiler)});
}

constexpr std::string_view counter_ir = R"(
@count = addrspace(1) externally_initialized global i32 5
define amdgpu_kernel void @bump() {
  atomicrmw add ptr addrspace(1) @count, i32 1 monotonic
  ret void
}
define amdgpu_kernel void @peek(ptr addrspace(1) %out) {
  %count = load i32, ptr addrspace(1) @count
  store i32 %count, ptr addrspace(1) %out
  ret void
}
define amdgpu_kernel void @stop() {
  call void @llvm.trap()
  unreachable
})";

int peek(const Module& module) {
  std::vector<int> out(1);
  module.kernel("peek").launch({}, out);
  return out[0];
}

TEST(CpuDevice, KernelsShareAGlobalAcrossLaunchesAndEachModuleHasItsOwn) {
  const Jit jit = cpu_jit();
  const Module module = jit.load(counter_ir);
  module.kernel("bump").launch({.grid = {3, 2}, .block = {10}});
  EXPECT_EQ(peek(module), 65);
  module.global("count").write(std::array{1000});
  module.kernel("bump").launch({.block = {7}});
  EXPECT_EQ(peek(module), 1007);
  EXPECT_EQ(peek(jit.load(counter_ir)), 5);
}

TEST(CpuDevice, ATrapIsAnErrorThatLeavesTheDeviceUsableAndInstallsNoHandler) {
  const auto handlers = [] {
    std::vector<void (*)(int)> found;
    for (const int signal : {SIGSEGV, SIGILL, SIGTRAP, SIGFPE, SIGBUS}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      found.push_back(action.sa_handler);
    }
    return found;
  };
  const auto before = handlers();
  const Module module = cpu_jit().load(counter_ir);
  EXPECT_ERROR(module.kernel("stop").launch({.grid = {100}, .block = {64}}), KernelError,
               "kernel 'stop', workgroup (0, 0, 0)");
  EXPECT_EQ(peek(module), 5);
  EXPECT_EQ(handlers(), before);
}

TEST(CpuDevice, ThreadsLaunchOneKernelAtOnce) {
  const Module module = cpu_jit().load(data_file("corpus/clang/reduce.gfx942.ll"));
  std::vector<std::jthread> threads;
  for (const float value : {1.0F, 2.0F, 3.0F, 4.0F}) {
    threads.emplace_back([&module, value] {
      std::vector<float> x(16 * 256, value);
      for (int round = 0; round < 5; ++round) {
        std::vector<float> sums(16);
        module.kernel("block_sum").launch({.grid = {16}, .block = {256}}, sums, x, 16 * 256);
        EXPECT_THAT(sums, testing::Each(256 * value));
      }
    });
  }
}

TEST(CpuDevice, AForkedChildLaunchesOnThreadsOfItsOwn) {
  const Module module = cpu_jit().load(counter_ir);
  module.kernel("bump").launch({.grid = {100}});
  ASSERT_EQ(peek(module), 105);
  const pid_t child = fork();
  if (child == 0) {
    module.kernel("bump").launch({.grid = {100}});
    _exit(peek(module));
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, W_EXITCODE(205, 0));
}

TEST(CpuDevice, KernelsIgnoreTheCallersRoundingModeAndLeaveItAlone) {
  const Kernel saxpy = cpu_jit().load(data_file("corpus/clang/saxpy.gfx942.ll")).kernel("saxpy");
  std::vector<float> y{1};
  std::vector<float> x{1e-20F};
  std::fesetround(FE_UPWARD);
  saxpy.launch({}, y, x, 1.0F, 1);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(y[0], 1);
}

constexpr std::string_view printing_ir = R"(
@format = private addrspace(4) constant [9 x i8] c"%999d%d\0A\00"
declare i32 @printf(ptr addrspace(4), ...)
define amdgpu_kernel void @say(i32 %n) {
  call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i32 0, i32 %n)
  ret void
})";

TEST(CpuDevice, ThePrintFunctionGetsAllOfALongOutput) {
  std::size_t bytes = 0;
  const Jit jit = cpu_jit({.print = [&](std::string_view text) { bytes += text.size(); }});
  jit.load(printing_ir).kernel("say").launch({.grid = {300}, .block = {64}}, 42);
  EXPECT_EQ(bytes, 300 * 64 * 1002);
}

TEST(CpuDevice, WhatThePrintFunctionThrowsComesOutOfTheLaunch) {
  const Jit jit = cpu_jit({.print = [](std::string_view) { throw std::runtime_error("no room"); }});
  EXPECT_ERROR(jit.load(printing_ir).kernel("say").launch({.grid = {4}}, 1), std::runtime_error,
               "no room");
}

}  // namespace
}  // namespace wavejit
