#include "tests/runtime/fixture.h"

#include <cstdlib>
#include <iostream>

namespace wavejit::test {
namespace {

using testing::ExitedWithCode;
using testing::HasSubstr;

class OpenDevice : public testing::Test {
protected:
  static bool has_driver() {
    return std::filesystem::exists("/dev/kfd") || std::filesystem::exists("/dev/dxg");
  }

  Recording hip{RECORDING_HIP};
  Recording hsa{RECORDING_HSA};
  ScopedVariable kind{"WAVEJIT_DEVICE", ""};
  ScopedVariable hip_library{"WAVEJIT_HIP_LIBRARY", RECORDING_HIP};
  ScopedVariable hsa_library{"WAVEJIT_HSA_LIBRARY", RECORDING_HSA};
};

TEST_F(OpenDevice, PrefersHipThenHsaThenTheCpuWithAWarning) {
  std::vector<std::string> warnings;
  const LogOptions log{
      .sink = [&](LogLevel, std::string_view text) { warnings.emplace_back(text); }};
  EXPECT_EQ(Device({.log = log}).info().kind, DeviceKind::hip);
  hip->gpus.clear();
  EXPECT_EQ(Device({.log = log}).info().kind, DeviceKind::hsa);
  hsa->gpus.clear();
  EXPECT_EQ(Device({.kind = DeviceKind::cpu, .log = log}).info().kind, DeviceKind::cpu);
  EXPECT_TRUE(warnings.empty());
  const DeviceInfo fallback = Jit({.compiler = {.log = log}}).device().info();
  EXPECT_EQ(fallback.kind, DeviceKind::cpu);
  EXPECT_THAT(fallback.fallback_reason, HasSubstr("hipErrorNoDevice"));
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("CPU device")));
}

TEST_F(OpenDevice, ANamedGpuNeverFallsBack) {
  hip->gpus.clear();
  EXPECT_ERROR(Device({.kind = DeviceKind::hip}), DeviceError, "no HIP device");
  EXPECT_EQ(Device::count({.kind = DeviceKind::hip}), 0);
  hsa->gpus.clear();
  EXPECT_ERROR(Device({.ordinal = 1}), DeviceError, "no HSA device");
  const ScopedVariable named("WAVEJIT_DEVICE", "hsa");
  EXPECT_ERROR(Device(), DeviceError, "no HSA device");
}

TEST_F(OpenDevice, AnOptionWinsOverItsVariable) {
  const ScopedVariable named("WAVEJIT_DEVICE", "gpu");
  const ScopedVariable library("WAVEJIT_HIP_LIBRARY", "/missing/libamdhip64.so");
  EXPECT_ERROR(Device(), OptionError, "WAVEJIT_DEVICE");
  EXPECT_EQ(Device(hip.options()).info().kind, DeviceKind::hip);
}

TEST_F(OpenDevice, ALibraryThatWasNamedMustBeUsable) {
  const ScopedVariable library("WAVEJIT_HIP_LIBRARY", "/missing/libamdhip64.so");
  EXPECT_ERROR(Device(), DeviceError, "WAVEJIT_HIP_LIBRARY");
  EXPECT_ERROR(Device(), DeviceError, "/missing/libamdhip64.so");
  EXPECT_ERROR(Device({.hip_library = RECORDING_HSA}), DeviceError,
               "no function hipGetDeviceCount");
  EXPECT_ERROR(Device({.kind = DeviceKind::hsa, .hsa_library = RECORDING_HIP}), DeviceError,
               "no function hsa_init");
}

TEST_F(OpenDevice, ANamedRuntimeThatFailsToStartIsNoReasonToUseTheCpu) {
  constexpr int insufficient_driver = 35;
  hip->fail_next["hipGetDeviceCount"] = insufficient_driver;
  EXPECT_ERROR(Device(), DeviceError, "fails to start");
}

TEST_F(OpenDevice, AnEmptyListOfVisibleDevicesHidesEveryGpu) {
  for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    const ScopedVariable none(name, "");
    EXPECT_EQ(Device::count({.kind = DeviceKind::hsa}), 0) << name;
  }
}

TEST_F(OpenDevice, CheckingMeansTheCpuDevice) {
  EXPECT_EQ(Device({.check = true}).info().kind, DeviceKind::cpu);
  EXPECT_ERROR(Device({.kind = DeviceKind::hip, .check = true}), OptionError,
               "needs the CPU device");
}

TEST_F(OpenDevice, TheCpuDeviceStandsInForTheGpuThatIsNamed) {
  const auto load = [](const std::string& arch, const std::string& ir) {
    return Jit(Device({.kind = DeviceKind::cpu, .arch = arch}), shared_compiler()).load(ir);
  };
  EXPECT_EQ(load("", kernel_ir("")).code().arch(), "gfx942");
  const Module large_lds = load("gfx950", kernel_ir(""));
  large_lds.kernel("k").launch({.shared_bytes = 160 * 1024});
  EXPECT_ERROR(load("", std::string(large_lds.code().bytes())), DeviceError, "runs LLVM IR");
}

// The rest run in a child, since a vendor's library cannot be unloaded.
using OpenDeviceDeathTest = OpenDevice;

TEST_F(OpenDeviceDeathTest, UsesTheCopyOfHipThatTheProcessHolds) {
  const TemporaryFolder folder;
  const std::string copy = folder / "libamdhip64.so.6";
  std::filesystem::copy_file(RECORDING_HIP, copy);
  const ScopedVariable unnamed("WAVEJIT_HIP_LIBRARY", "");
  const auto open = [&] {
    recording::recorder_of(copy.c_str()).gpus = {"gfx1100"};
    std::cerr << Device().info().arch;
    std::_Exit(0);
  };
  EXPECT_EXIT(open(), ExitedWithCode(0), "^gfx1100$");
}

TEST_F(OpenDeviceDeathTest, TheRealRuntimesAnswerNoDeviceAndPrintNothing) {
  if (has_driver()) GTEST_SKIP() << "this machine has a GPU";
  const ScopedVariable real_hip("WAVEJIT_HIP_LIBRARY", "");
  const ScopedVariable real_hsa("WAVEJIT_HSA_LIBRARY", "");
  if (!std::filesystem::exists("/usr/lib/x86_64-linux-gnu/libamdhip64.so"))
    GTEST_SKIP() << "it needs Debian's HIP";
  const auto open = [](DeviceKind which) {
    try {
      const Device device({.kind = which});
    } catch (const DeviceError& error) {
      std::cerr << error.what();
    }
    std::_Exit(Device::count({.kind = which}) == 0 && Device().info().kind == DeviceKind::cpu ? 0
                                                                                              : 1);
  };
  EXPECT_EXIT(open(DeviceKind::hip), ExitedWithCode(0),
              "^no HIP device: [^ ]*libamdhip64[^ ]* reports hipError[A-Za-z]* \\([0-9]*\\)$");
  EXPECT_EXIT(open(DeviceKind::hsa), ExitedWithCode(0),
              "^no HSA device: [^ ]*libhsa-runtime64[^ ]* (cannot start|reports no GPU)[^\n]*$");
}

}  // namespace
}  // namespace wavejit::test
