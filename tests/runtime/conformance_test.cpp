// What every device promises. It runs on real GPUs too, where the machine has some.

#include "tests/runtime/fixture.h"

#include <unistd.h>

#include <numeric>
#include <thread>

namespace wavejit::test {
namespace {

using testing::Each;
using testing::ElementsAre;

struct Subject {
  std::string name;
  DeviceKind kind;
  const char* recording = nullptr;
};

std::ostream& operator<<(std::ostream& out, const Subject& subject) { return out << subject.name; }

std::vector<Subject> subjects() {
  std::vector<Subject> all{{"Cpu", DeviceKind::cpu},
                           {"Gcn", DeviceKind::gcn},
                           {"RecordingHip", DeviceKind::hip, RECORDING_HIP},
                           {"RecordingHsa", DeviceKind::hsa, RECORDING_HSA}};
  if (access("/sys/class/kfd/kfd/topology", F_OK) == 0) {
    if (Device::count({.kind = DeviceKind::hip}) > 0) all.push_back({"RealHip", DeviceKind::hip});
    if (Device::count({.kind = DeviceKind::hsa}) > 0) all.push_back({"RealHsa", DeviceKind::hsa});
  }
  return all;
}

std::vector<int> counting_from(int first, std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

class Conformance : public testing::TestWithParam<Subject> {
protected:
  Device open() {
    if (GetParam().recording == nullptr) return Device({.kind = GetParam().kind});
    if (!recording) recording.emplace(GetParam().recording);
    return Device(recording->options());
  }
  [[nodiscard]] Buffer zeros(std::size_t count) const {
    return device.upload(std::vector<int>(count));
  }

  std::optional<Recording> recording;
  Device device = open();
  Jit jit{device, shared_compiler()};
  Module module = jit.load(kernels_ir());
};

TEST_P(Conformance, RunsAKernelOnBuffers) {
  const Buffer y = device.upload(std::vector<float>(130, 1));
  const Buffer x = device.upload(std::vector<float>(130, 3));
  const std::size_t blocks = 3;
  module.kernel("saxpy").launch({.grid = {blocks}, .block = {64}}, y, x, 2.0F, 129);
  std::vector<float> expected(130, 7);
  expected.back() = 1;
  EXPECT_EQ(y.to_vector<float>(), expected);
  EXPECT_EQ(device.info().kind, GetParam().kind);
}

TEST_P(Conformance, RunsAKernelOnHostMemory) {
  std::vector<float> y(64, 1);
  const std::vector<float> x(64, 3);
  module.kernel("saxpy").launch({.block = 64}, y, x, 2.0F, 64);
  EXPECT_THAT(y, Each(7));
}

TEST_P(Conformance, HostRangesThatOverlapAreOneMemory) {
  std::vector<float> all{1, 2, 3, 4};
  module.kernel("saxpy").launch({.block = 64}, std::span(all).subspan(2), all, 10.0F, 2);
  EXPECT_THAT(all, ElementsAre(1, 2, 13, 24));
  std::vector<float> none;
  module.kernel("saxpy").launch({.block = 64}, none, nullptr, 1.0F, 0);
}

TEST_P(Conformance, CoversAGridInThreeDimensions) {
  const Buffer count = zeros(1);
  module.kernel("count_items").launch({.grid = {2, 3U, 5L}, .block = {7, 4, 3}}, count);
  EXPECT_THAT(count.to_vector<int>(), ElementsAre(2 * 3 * 5 * 7 * 4 * 3));
}

TEST_P(Conformance, PassesScalarsOfEverySizeAndAStructByValue) {
  const Buffer out = device.allocate(sizeof(double));
  module.kernel("mix").launch({}, std::int8_t{-1}, out, std::int16_t{20}, Pair{300, 0.25}, 0.5F,
                              std::int64_t{1} << 40);
  EXPECT_THAT(out.to_vector<double>(), ElementsAre(0x1p40 + 319.75));
}

TEST_P(Conformance, GivesStaticAndDynamicLds) {
  const std::vector<int> values = counting_from(0, 64);
  const Buffer data = device.upload(values);
  module.kernel("reverse").launch({.block = 64, .shared_bytes = 256}, data);
  EXPECT_EQ(data.to_vector<int>(), std::vector<int>(values.rbegin(), values.rend()));
}

TEST_P(Conformance, GivesEachLdsPointerItsOwnRegion) {
  const Buffer out = zeros(64);
  module.kernel("two_regions").launch({.block = 64}, out, 256, 256);
  EXPECT_THAT(out.to_vector<int>(), Each(1));
  EXPECT_ERROR(module.kernel("two_regions").launch({}, out, 200'000, 200'000), LaunchError, "LDS");
}

TEST_P(Conformance, KernelsAndTheHostShareAGlobal) {
  const Buffer counter = module.global("counter");
  EXPECT_THAT(counter.to_vector<int>(), ElementsAre(100));
  counter.write(std::array{5});
  const Buffer out = zeros(1);
  module.kernel("bump").launch({.block = 3}, 10);
  module.kernel("peek").launch({}, out);
  EXPECT_THAT(out.to_vector<int>(), ElementsAre(35));
}

TEST_P(Conformance, EachLoadHasItsOwnGlobals) {
  module.kernel("clear_other").launch({});
  EXPECT_THAT(jit.load(kernels_ir()).global("other").to_vector<int>(), ElementsAre(7));
  EXPECT_THAT(module.global("other").to_vector<int>(), ElementsAre(0));
}

TEST_P(Conformance, AnUnknownNameListsTheKnownOnes) {
  EXPECT_ERROR(module.kernel("saxpi"), OptionError, "'saxpy'");
  EXPECT_ERROR(module.global("countr"), OptionError, "'counter'");
  EXPECT_ERROR(module.kernel("counter"), OptionError, "'counter'");
}

TEST_P(Conformance, CopiesAndFillsAnyRangeOfBytes) {
  const Buffer buffer = device.allocate(24);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % 256, 0);
  for (std::size_t offset = 0; offset < 5; ++offset) {
    for (std::size_t size = 0; size < 14; ++size) {
      buffer.fill(1);
      buffer.slice(offset, size).fill(0xfe);
      std::vector<std::uint8_t> expected(24, 1);
      std::fill_n(&expected[offset], size, 0xfe);
      ASSERT_EQ(buffer.to_vector<std::uint8_t>(), expected) << offset << " " << size;
    }
  }
}

TEST_P(Conformance, RefusesToCopyPastTheEnd) {
  const Buffer buffer = zeros(2);
  std::vector<int> three(3);
  EXPECT_ERROR(buffer.write(three), OptionError, "12 bytes");
  EXPECT_ERROR(buffer.read(three), OptionError, "12 bytes");
  EXPECT_ERROR(buffer.slice(4, ~std::size_t{0}), OptionError, "offset 4");
  EXPECT_ERROR(device.default_stream().copy(buffer, zeros(3)), OptionError, "12 bytes");
  EXPECT_ERROR(device.default_stream().copy(buffer, buffer.slice(2, 4)), OptionError, "overlap");
  EXPECT_TRUE(device.allocate(0).to_vector<int>().empty());
}

TEST_P(Conformance, RunningOutOfMemoryIsAnErrorThatLeavesTheDeviceUsable) {
  EXPECT_THROW(static_cast<void>(device.allocate(std::size_t{1} << 60U)), DeviceError);
  EXPECT_THAT(zeros(1).to_vector<int>(), ElementsAre(0));
}

TEST_P(Conformance, AStreamRunsItsWorkInOrder) {
  const Stream stream = device.create_stream();
  const Buffer log = device.allocate(4 * 301);
  const Buffer copy = device.allocate(4 * 301);
  const std::array start{1, 0};
  stream.fill(log, 0xff);
  stream.write(log, start.data(), sizeof start);
  for (int i = 1; i < 300; ++i) module.kernel("append").launch({.stream = stream}, log, i);
  stream.copy(copy, log);
  std::vector<int> result(300);
  stream.read(result.data(), copy.slice(4, 4 * 300), 4 * 300);
  stream.synchronize();
  EXPECT_EQ(result, counting_from(0, 300));
}

TEST_P(Conformance, AnEventOrdersTwoStreams) {
  const Stream first = device.create_stream();
  const Stream second = device.create_stream();
  const Buffer log = zeros(3);
  const Event start = first.record();
  module.kernel("append").launch({.stream = first}, log, 1);
  second.wait(first.record());
  module.kernel("append").launch({.stream = second}, log, 2);
  const Event end = second.record();
  std::array<int, 3> result{};
  second.read(result.data(), log, sizeof result);
  second.synchronize();
  EXPECT_THAT(result, ElementsAre(2, 1, 2));
  EXPECT_TRUE(start.ready() && end.ready());
  EXPECT_GT(end.since(start).count(), 0);
}

TEST_P(Conformance, PollingAnEventEnds) {
  const Buffer count = zeros(1);
  module.kernel("count_items").launch({}, count);
  const Event done = device.default_stream().record();
  while (!done.ready()) std::this_thread::yield();
  EXPECT_THAT(count.to_vector<int>(), ElementsAre(1));
}

TEST_P(Conformance, WorkInFlightOutlivesEveryHandle) {
  const Buffer y = device.upload(std::vector<float>(64, 1));
  const Buffer x = device.upload(std::vector<float>(64, 1));
  jit.load(kernels_ir()).kernel("saxpy").launch({.block = 64}, y, x, 1.0F, 64);
  module.kernel("saxpy").launch({.block = 64}, y, device.upload(x.to_vector<float>()), 1.0F, 64);
  module.kernel("saxpy").launch({.block = 64, .stream = device.create_stream()}, y, x, 1.0F, 64);
  EXPECT_THAT(y.to_vector<float>(), Each(4));
}

TEST_P(Conformance, AKernelAndAGlobalOutliveTheirModuleJitAndDevice) {
  std::optional<Module> loaded = Jit(open(), shared_compiler()).load(kernels_ir());
  const Kernel bump = loaded->kernel("bump");
  const Buffer counter = loaded->global("counter");
  loaded.reset();
  bump.launch({}, 1);
  EXPECT_THAT(counter.to_vector<int>(), ElementsAre(101));
}

TEST_P(Conformance, APreparedLaunchRepeatsAndTakesNewArguments) {
  const Buffer log = zeros(5);
  PreparedLaunch append = module.kernel("append").prepare({}, log, 1);
  append.launch();
  append.set_argument(1, 2);
  append.launch();
  EXPECT_ERROR(append.set_argument(1, 3.0F), LaunchError, "must be i32");
  EXPECT_ERROR(append.set_argument(2, 3), LaunchError, "no argument 2");
  append.launch();
  device.synchronize();
  append.launch(device.create_stream());
  EXPECT_THAT(log.to_vector<int>(), ElementsAre(4, 1, 2, 2, 2));
}

TEST_P(Conformance, ThreadsLaunchAtOnce) {
  const Buffer count = zeros(1);
  const PreparedLaunch prepared = module.kernel("count_items").prepare({}, count);
  {
    std::vector<std::jthread> threads;
    for (const Stream& stream : {device.default_stream(), device.default_stream(),
                                 device.create_stream(), device.create_stream()})
      threads.emplace_back([&, stream] {
        for (int i = 0; i < 200; ++i) {
          prepared.launch(stream);
          module.kernel("count_items").launch({.block = 2, .stream = stream}, count);
          if (i % 50 == 0) stream.record().synchronize();
        }
      });
  }
  EXPECT_THAT(count.to_vector<int>(), ElementsAre(4 * 200 * 3));
}

TEST_P(Conformance, AdoptedMemoryStaysTheCallers) {
  const Buffer memory = zeros(1);
  auto owner = std::make_shared<int>();
  {
    const Buffer adopted = device.adopt(memory.data(), memory.size(), owner);
    EXPECT_EQ(owner.use_count(), 2);
    module.kernel("count_items").launch({}, adopted);
  }
  module.kernel("count_items").launch({.stream = device.adopt_stream(nullptr)}, memory.data());
  EXPECT_EQ(owner.use_count(), 1);
  EXPECT_THAT(memory.to_vector<int>(), ElementsAre(2));
}

TEST_P(Conformance, RefusesALaunchThatDoesNotFitAndRunsNothing) {
  const Buffer data = zeros(64);
  const Kernel count = module.kernel("count_items");
  EXPECT_ERROR(count.launch({}), LaunchError, "takes 1 argument");
  EXPECT_ERROR(count.launch({}, 1L), LaunchError, "must be a buffer");
  EXPECT_ERROR(count.launch({.grid = 0}, data), LaunchError, "grid is 0 x 1 x 1");
  EXPECT_ERROR(count.launch({.grid = {1, -1}}, data), LaunchError, "grid is 1 x -1 x 1");
  EXPECT_ERROR(count.launch({.grid = (1ULL << 32U) + 1}, data), LaunchError, "4294967297");
  EXPECT_ERROR(count.launch({.block = {1, 1, 0}}, data), LaunchError, "block is 1 x 1 x 0");
  EXPECT_ERROR(count.launch({.grid = {1, 1 << 26}, .block = {1, 64}}, data), LaunchError,
               "along y");
  EXPECT_ERROR(count.launch({.block = {32, 32, 2}}, data), LaunchError, "at most 1024");
  EXPECT_ERROR(count.launch({.block = {1 << 30, 1 << 30, 16}}, data), LaunchError, "at most 1024");
  EXPECT_ERROR(count.launch({.shared_bytes = ~std::size_t{0}}, data), LaunchError, "dynamic LDS");
  EXPECT_ERROR(count.launch({.stream = open().default_stream()}, data), LaunchError, "stream");
  EXPECT_ERROR(module.kernel("saxpy").launch({.block = 257}, data, data, 1.0F, 0), LaunchError,
               "at most 256");
  EXPECT_ERROR(module.kernel("reverse").launch({.block = {32, 2}}, data), LaunchError,
               "exactly 64 x 1 x 1");
  EXPECT_THAT(data.to_vector<int>(), Each(0));
}

TEST_P(Conformance, StaticAndDynamicLdsTogetherMayFillTheLimit) {
  const std::size_t limit = device.info().lds_bytes != 0 ? device.info().lds_bytes : 65536;
  const Kernel reverse = module.kernel("reverse");
  const std::size_t room = limit - reverse.info().lds_bytes;
  reverse.launch({.block = 64, .shared_bytes = room}, zeros(64));
  EXPECT_ERROR(reverse.launch({.block = 64, .shared_bytes = room + 1}, zeros(64)), LaunchError,
               "1024 of static LDS");
}

TEST_P(Conformance, RefusesALaunchThatBreaksASpecialisation) {
  KernelOptions facts{.block = {{64, 1, 1}}};
  facts.arguments[0] = {.alignment = 16, .no_alias = true};
  facts.fix(3, 4);
  const Kernel saxpy =
      jit.load(kernels_ir(), {.kernel_options = {{"saxpy", facts}}}).kernel("saxpy");
  const Buffer all = device.upload(std::vector<float>(8, 1));
  const Buffer y = all.slice(0, 16);
  const Buffer x = all.slice(16, 16);
  EXPECT_ERROR(saxpy.launch({.block = 32}, y, x, 2.0F, 4), LaunchError, "exactly 64");
  EXPECT_ERROR(saxpy.launch({.block = 64}, y, x, 2.0F, 3), LaunchError, "argument 3");
  EXPECT_ERROR(saxpy.launch({.block = 64}, all.slice(4, 4), x, 2.0F, 4), LaunchError, "aligned");
  PreparedLaunch prepared = saxpy.prepare({.block = 64}, y, x, 2.0F, 4);
  EXPECT_ERROR(prepared.set_argument(1, all.slice(12, 16)), LaunchError, "overlaps");
  prepared.launch();
  EXPECT_THAT(all.to_vector<float>(), ElementsAre(3, 3, 3, 3, 1, 1, 1, 1));
}

TEST_P(Conformance, ALazyModuleSharesItsGlobalsLikeAnyOther) {
  const Module lazy = jit.load(kernels_ir(), {}, {.lazy = true});
  lazy.global("counter").write(std::array{1});
  lazy.kernel("bump").launch({}, 2);
  const Buffer out = zeros(1);
  lazy.kernel("peek").launch({}, out);
  EXPECT_THAT(out.to_vector<int>(), ElementsAre(3));
  lazy.kernel("clear_other").launch({});
  EXPECT_THAT(lazy.global("other").to_vector<int>(), ElementsAre(0));
  EXPECT_THAT(lazy.global("unused").to_vector<int>(), ElementsAre(9));
}

TEST_P(Conformance, ACooperativeLaunchHoldsItsWholeGridAtABarrier) {
  const Kernel kernel = jit.load(R"(
    declare void @__ockl_grid_sync()
    define amdgpu_kernel void @all_arrive(ptr addrspace(1) %out) {
      %old = atomicrmw add ptr addrspace(1) %out, i32 1 syncscope("agent") seq_cst
      call void @__ockl_grid_sync()
      %count = load atomic i32, ptr addrspace(1) %out syncscope("agent") seq_cst, align 4
      %place = add i32 %old, 1
      %mine = getelementptr i32, ptr addrspace(1) %out, i32 %place
      store i32 %count, ptr addrspace(1) %mine
      ret void
    })")
                            .kernel("all_arrive");
  const Buffer out = zeros(1 + 6 * 128);
  const std::uint64_t most = kernel.resident_workgroups(128);
  ASSERT_GE(most, 6);
  EXPECT_ERROR(kernel.launch({.grid = most + 1, .block = 128, .cooperative = true}, out),
               LaunchError, std::to_string(most));
  for (int round = 0; round < 2; ++round) {
    out.fill(0);
    kernel.launch({.grid = {3, 2}, .block = 128, .cooperative = true}, out);
    EXPECT_THAT(out.to_vector<int>(), Each(6 * 128));
  }
}

TEST_P(Conformance, ADynamicStackHasTheSizeThatWasAskedFor) {
  const Kernel deep = jit.load(R"(
    define internal i32 @sum(i32 %n) noinline {
      %frame = alloca [64 x i32], addrspace(5)
      %index = and i32 %n, 63
      %slot = getelementptr i32, ptr addrspace(5) %frame, i32 %index
      store volatile i32 %n, ptr addrspace(5) %slot
      %last = icmp eq i32 %n, 0
      br i1 %last, label %done, label %more
    more:
      %less = sub i32 %n, 1
      %rest = call i32 @sum(i32 %less)
      %own = load volatile i32, ptr addrspace(5) %slot
      %total = add i32 %rest, %own
      ret i32 %total
    done:
      ret i32 0
    }
    define amdgpu_kernel void @deep(ptr addrspace(1) %out, i32 %depth) {
      %i = call i32 @llvm.amdgcn.workitem.id.x()
      %sum = call i32 @sum(i32 %depth)
      %value = add i32 %sum, %i
      %mine = getelementptr i32, ptr addrspace(1) %out, i32 %i
      store i32 %value, ptr addrspace(1) %mine
      ret void
    })",
                               {.spills = SpillPolicy::allow})
                          .kernel("deep");
  const Buffer out = zeros(128);
  deep.launch({.block = 128}, out, 10);
  EXPECT_EQ(out.to_vector<int>(), counting_from(55, 128));
  deep.launch({.block = 128, .stack_bytes = 12'000}, out, 30);
  EXPECT_EQ(out.to_vector<int>(), counting_from(465, 128));
  EXPECT_ERROR(deep.launch({.stack_bytes = 1 << 20}, out, 1), LaunchError, "stack");
}

TEST_P(Conformance, LaunchesFromArgumentsThatTheCallerPacked) {
  const Kernel saxpy = module.kernel("saxpy");
  const Buffer y = device.upload(std::vector<float>(64, 1));
  const Buffer x = device.upload(std::vector<float>(64, 3));
  const struct {
    void* y;
    void* x;
    float a;
    int n;
  } packed{y.data(), x.data(), 2, 64};
  const auto bytes = std::as_bytes(std::span(&packed, 1));
  EXPECT_ERROR(saxpy.unpack(bytes.first(20)), LaunchError, "24");
  saxpy.launch_with({.block = 64}, saxpy.unpack(bytes));
  EXPECT_THAT(y.to_vector<float>(), Each(7));
}

TEST_P(Conformance, AKernelAndTheHostSharePinnedMemory) {
  const Buffer pinned = device.allocate_pinned(64 * sizeof(float));
  const std::span values(static_cast<float*>(pinned.data()), 64);
  std::ranges::fill(values, 2);
  module.kernel("saxpy").launch({.block = 64}, pinned, pinned, 3.0F, 64);
  device.synchronize();
  EXPECT_THAT(std::vector(values.begin(), values.end()), Each(8));
}

TEST_P(Conformance, AStreamsMemoryIsReleasedInItsOrderWithNoWait) {
  const Stream stream = device.create_stream();
  const Buffer y = device.upload(std::vector<float>(64, 1));
  const Kernel saxpy = module.kernel("saxpy");
  {
    const Buffer x = stream.allocate(y.size());
    stream.copy(x, y);
    saxpy.launch({.block = 64, .stream = stream}, y, x, 4.0F, 64);
  }
  if (recording) {
    EXPECT_EQ((*recording)->completed_launches, 0);
  }
  stream.synchronize();
  EXPECT_THAT(y.to_vector<float>(), Each(5));
}

INSTANTIATE_TEST_SUITE_P(Devices, Conformance, testing::ValuesIn(subjects()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace wavejit::test
