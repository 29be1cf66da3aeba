#include "tests/runtime/fixture.h"

#include <hip/hip_runtime_api.h>

namespace wavejit::test {
namespace {

using testing::ElementsAre;

class Hip : public testing::Test {
protected:
  static hipStream_t callers_stream(unsigned flags = hipStreamNonBlocking) {
    hipStream_t stream = nullptr;
    EXPECT_EQ(HIP_CALL(hipStreamCreateWithFlags)(&stream, flags), hipSuccess);
    return stream;
  }

  /// Drops a module in use while `stream` is being captured.
  void drop_module_during_capture(const Jit& jit, hipStream_t stream) {
    std::optional<Module> module = jit.load(kernels_ir());
    module->kernel("bump").launch({}, 1);
    ASSERT_EQ(HIP_CALL(hipStreamBeginCapture)(stream, hipStreamCaptureModeGlobal), hipSuccess);
    module.reset();
    EXPECT_EQ(hip->live["module"], 1);
    ASSERT_EQ(HIP_CALL(hipStreamEndCapture)(stream, nullptr), hipSuccess);
    jit.device().synchronize();
    EXPECT_EQ(hip->live["module"], 0);
  }

  Recording hip{RECORDING_HIP};
};

TEST(HipVersions, ReadsTheTargetFromRocm5AndFromLater) {
  for (const char* library : {RECORDING_HIP5, RECORDING_HIP}) {
    const Recording hip(library);
    const DeviceInfo info = Device(hip.options(1)).info();
    EXPECT_EQ(info.arch, "gfx90a:sramecc+:xnack-");
    EXPECT_EQ(info.name, "Recorded GPU 1");
    EXPECT_EQ(info.compute_units, 104);
    EXPECT_EQ(info.lds_bytes, 65536);
  }
}

TEST_F(Hip, GivesHandlesThatHipItselfTakes) {
  const Kernel kernel = hip.jit().load(kernels_ir()).kernel("bump");
  hipDeviceptr_t counter = nullptr;
  std::size_t size = 0;
  ASSERT_EQ(HIP_CALL(hipModuleGetGlobal)(
                &counter, &size, static_cast<hipModule_t>(kernel.native_module()), "counter"),
            hipSuccess);
  int by = 7;
  std::size_t packed_size = sizeof by;
  std::array<void*, 5> extra{HIP_LAUNCH_PARAM_BUFFER_POINTER, &by, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                             &packed_size, HIP_LAUNCH_PARAM_END};
  ASSERT_EQ(HIP_CALL(hipModuleLaunchKernel)(static_cast<hipFunction_t>(kernel.native_handle()), 1,
                                            1, 1, 1, 1, 1, 0, nullptr, nullptr, extra.data()),
            hipSuccess);
  ASSERT_EQ(HIP_CALL(hipDeviceSynchronize)(), hipSuccess);
  EXPECT_EQ(*static_cast<int*>(counter), 107);
}

TEST_F(Hip, ServesSeveralGpusAndLeavesTheCurrentOneAlone) {
  ASSERT_EQ(Device::count(hip.options()), 2);
  for (const unsigned ordinal : {1, 0}) {
    const int callers = ordinal == 0 ? 1 : 0;
    ASSERT_EQ(HIP_CALL(hipSetDevice)(callers), hipSuccess);
    {
      const Module module = hip.jit(ordinal).load(kernels_ir());
      module.kernel("bump").launch({}, 1);
      EXPECT_THAT(module.global("counter").to_vector<int>(), ElementsAre(101));
    }
    EXPECT_EQ(hip->launches.back().gpu, ordinal);
    EXPECT_EQ(hip->loaded_archs.back(), hip->gpus[ordinal]);
    int current = -1;
    ASSERT_EQ(HIP_CALL(hipGetDevice)(&current), hipSuccess);
    EXPECT_EQ(current, callers);
  }
  ASSERT_EQ(HIP_CALL(hipSetDevice)(0), hipSuccess);
  EXPECT_ERROR(Device(hip.options(2)), DeviceError, "0 to 1");
}

TEST_F(Hip, RefusesAnotherGpusBufferStreamEventAndCode) {
  const Jit jit = hip.jit(0);
  const Device other(hip.options(1));
  const Kernel kernel = jit.load(kernels_ir()).kernel("count_items");
  EXPECT_ERROR(kernel.launch({}, other.allocate(4)), LaunchError, "HIP device 1");
  EXPECT_ERROR(jit.device().adopt_stream(other.create_stream().native_handle()), OptionError,
               "belongs to HIP device 1");
  EXPECT_ERROR(jit.device().default_stream().wait(other.default_stream().record()), OptionError,
               "another Device");
  EXPECT_ERROR(other.load(kernel.code()), DeviceError, "which is gfx90a");
  EXPECT_ERROR(jit.load(kernels_ir(), {.arch = "gfx942:xnack+"}), DeviceError, "gfx942:xnack+");
  kernel.launch({}, Device(hip.options(0)).upload(std::array{0}));
  EXPECT_EQ(hip->launches.size(), 1);
}

TEST_F(Hip, LaunchesOnACallersStreamAndLeavesItAlive) {
  hipStream_t stream = callers_stream();
  {
    const Jit jit = hip.jit();
    jit.load(kernels_ir()).kernel("bump").launch({.stream = jit.device().adopt_stream(stream)}, 1);
  }
  EXPECT_EQ(hip->launches.at(0).stream, stream);
  EXPECT_EQ(hip->live["stream"], 1);
  EXPECT_EQ(HIP_CALL(hipStreamDestroy)(stream), hipSuccess);
}

TEST_F(Hip, ALaunchDoesNotWait) {
  const Module module = hip.jit().load(kernels_ir());
  module.kernel("bump").launch({.grid = {2, 3, 4}, .block = {5, 6, 7}, .shared_bytes = 8}, 1);
  EXPECT_EQ(hip->completed_launches, 0);
  EXPECT_THAT(hip->launches.at(0).grid, ElementsAre(2, 3, 4));
  EXPECT_THAT(hip->launches.at(0).block, ElementsAre(5, 6, 7));
  EXPECT_EQ(hip->launches.at(0).dynamic_lds, 8);
}

TEST_F(Hip, PlacesLdsPointersItself) {
  hip.jit()
      .load(kernels_ir())
      .kernel("two_regions")
      .launch({.shared_bytes = 8}, std::vector{0}, 20, 100);
  EXPECT_EQ(hip->launches.at(0).argument<int>(1), 16);
  EXPECT_EQ(hip->launches.at(0).argument<int>(2), 48);
  EXPECT_EQ(hip->launches.at(0).dynamic_lds, 148);
}

TEST_F(Hip, APlainPrintfWritesTheRecordsThatHipReads) {
  const Jit jit = hip.jit();
  jit.load(printing_ir()).kernel("k").launch({.block = 64});
  EXPECT_EQ(hip->launches.size(), 1);
  hip->hip_version = 50'200'000;
  EXPECT_ERROR(jit.load(printing_ir()).kernel("k"), DeviceError, "ROCm 5.7");
}

TEST_F(Hip, NeverLowersTheStackThatTheHostSet) {
  hip->stack_limit = 65536;
  const Module module = hip.jit().load(data_file("corpus/clang/linkage.gfx942.ll"));
  module.kernel("recurse").launch({.stack_bytes = 2048}, nullptr, nullptr, 0);
  EXPECT_EQ(hip->stack_limit, 65536);
}

TEST_F(Hip, RefusesAGridPastTheIdsOfGfx12) {
  hip->gpus = {"gfx1201"};
  const Kernel kernel = hip.jit().load(kernel_ir("")).kernel("k");
  kernel.launch({.grid = {70000, 65535, 65535}});
  EXPECT_ERROR(kernel.launch({.grid = {1, 65537}}), LaunchError, "65535");
  EXPECT_ERROR(kernel.launch({.grid = {1, 1, 65537}}), LaunchError, "65535");
}

TEST_F(Hip, UnloadsEachModuleThatIsDropped) {
  const Jit jit = hip.jit();
  const std::string saved(jit.load(kernels_ir()).code().bytes());
  for (int i = 0; i < 600; ++i) jit.load(std::string(saved)).kernel("bump").launch({}, i);
  EXPECT_EQ(hip->completed_launches, 600);
  EXPECT_EQ(hip->live["module"], 0);
}

TEST_F(Hip, AnUnloadWaitsOutACaptureWithoutBreakingIt) {
  const Jit jit = hip.jit();
  hipStream_t adopted = callers_stream();
  hipStream_t blocking = callers_stream(hipStreamDefault);
  {
    const Stream stream = jit.device().adopt_stream(adopted);
    drop_module_during_capture(jit, adopted);
    drop_module_during_capture(jit, blocking);
  }
  EXPECT_EQ(hip->broken_captures, 0);
  EXPECT_EQ(HIP_CALL(hipStreamDestroy)(adopted), hipSuccess);
  EXPECT_EQ(HIP_CALL(hipStreamDestroy)(blocking), hipSuccess);
}

TEST_F(Hip, AnUnloadThatAnUnseenCaptureRefusesIsTriedAgain) {
  hipStream_t unseen = callers_stream();
  drop_module_during_capture(hip.jit(), unseen);
  EXPECT_EQ(HIP_CALL(hipStreamDestroy)(unseen), hipSuccess);
}

TEST_F(Hip, WhatAGraphCannotHoldIsRefusedOrPutOffDuringACapture) {
  const Jit jit = hip.jit();
  const Module module = jit.load(kernels_ir());
  const Stream stream = jit.device().create_stream();
  auto* handle = static_cast<hipStream_t>(stream.native_handle());
  Buffer earlier = stream.allocate(64);
  std::vector<float> on_host(64);
  ASSERT_EQ(HIP_CALL(hipStreamBeginCapture)(handle, hipStreamCaptureModeGlobal), hipSuccess);
  EXPECT_TRUE(stream.is_capturing());
  EXPECT_ERROR(module.kernel("bump").launch({.stream = stream, .cooperative = true}, 1),
               LaunchError, "being captured");
  EXPECT_ERROR(module.kernel("saxpy").launch({.stream = stream}, on_host, on_host, 1.0F, 1),
               LaunchError, "being captured");
  earlier = {};
  static_cast<void>(stream.allocate(64));
  ASSERT_EQ(HIP_CALL(hipStreamEndCapture)(handle, nullptr), hipSuccess);
  jit.device().synchronize();
  EXPECT_EQ(hip->broken_captures, 0);
}

TEST_F(Hip, TheLegacyStreamIsTheNullStream) {
  const Device device(hip.options());
  const Stream legacy = device.adopt_stream(reinterpret_cast<void*>(1));
  device.create_stream().wait(legacy.record());
  EXPECT_EQ(legacy.native_handle(), nullptr);
}

TEST_F(Hip, PromisesNoMoreResidentWorkgroupsThanFit) {
  // By HIP's own count, each unit holds more of them than its LDS does.
  const Kernel bump = hip.jit().load(kernels_ir()).kernel("bump");
  EXPECT_EQ(bump.resident_workgroups(64, 40 << 10), 104);
}

TEST_F(Hip, AFailureNamesItsCauseAndIsNotLeftForTheNextCall) {
  const Jit jit = hip.jit();
  hip->fail_next["hipModuleLoadData"] = hipErrorNoBinaryForGpu;
  EXPECT_ERROR(jit.load(kernels_ir()), DeviceError, "hipErrorNoBinaryForGpu (209)");
  const Kernel bump = jit.load(kernels_ir()).kernel("bump");
  hip->fail_next["hipModuleLaunchKernel"] = hipErrorLaunchFailure;
  EXPECT_ERROR(bump.launch({}, 1), DeviceError, "kernel 'bump': hipErrorLaunchFailure");
  bump.launch({}, 1);
  EXPECT_EQ(hip->launches.size(), 1);
}

TEST_F(Hip, NoFailureLeavesAnythingBehind) {
  for (const char* function :
       {"hipGetDeviceCount", "hipDeviceGetAttribute", "hipMalloc", "hipMemcpyAsync",
        "hipEventCreate", "hipEventRecord", "hipStreamCreateWithFlags", "hipStreamSynchronize",
        "hipModuleGetFunction", "hipModuleGetGlobal", "hipModuleLaunchKernel"}) {
    hip->fail_next[function] = hipErrorOutOfMemory;
    const auto use_everything = [&] {
      const Jit jit = hip.jit();
      const Module module = jit.load(kernels_ir());
      std::vector<int> out(1);
      module.kernel("peek").launch({.stream = jit.device().create_stream()}, out);
      module.global("counter").fill(0);
      jit.device().default_stream().record().synchronize();
    };
    EXPECT_ERROR(use_everything(), DeviceError, "hipErrorOutOfMemory") << function;
  }
}

TEST_F(Hip, NeverSeesACodeObjectThatIsCutShort) {
  const Jit jit = hip.jit();
  const std::string saved(jit.load(kernels_ir()).code().bytes());
  for (std::size_t size = 4; size < saved.size(); size += 97)
    EXPECT_THROW(static_cast<void>(jit.load(saved.substr(0, size))), ParseError) << size;
  EXPECT_EQ(hip->loaded_archs.size(), 1);
}

}  // namespace
}  // namespace wavejit::test
