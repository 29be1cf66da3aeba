#include "tests/runtime/fixture.h"

#include <thread>

namespace wavejit::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

class Lazy : public testing::Test {
protected:
  Module load(const std::string& ir) { return jit.load(ir, {}, {.lazy = true}); }

  Recording hip{RECORDING_HIP};
  Jit jit{Device(hip.options()), Compiler({.cache = false})};
};

TEST_F(Lazy, CompilesOnlyTheKernelAskedForAndThoseThatShareItsGlobals) {
  const Module module = load(kernels_ir());
  EXPECT_EQ(module.kernel_names().size(), 9);
  EXPECT_EQ(hip->live["module"], 0);
  EXPECT_THAT(module.kernel("saxpy").code().report()->compiled_kernels, ElementsAre("saxpy"));
  EXPECT_THAT(module.kernel("bump").code().report()->compiled_kernels,
              UnorderedElementsAre("bump", "peek"));
  EXPECT_EQ(module.kernel("peek").code().report(), module.kernel("bump").code().report());
  EXPECT_EQ(module.global("counter").size(), 4);
  EXPECT_EQ(module.code().kernels().size(), 9);
  EXPECT_EQ(hip->loaded_archs.size(), 2);
}

TEST_F(Lazy, AKernelThatCannotCompileFailsAlone) {
  const Module module =
      load(kernels_ir() + "declare void @missing()\n" + kernel_ir("", "call void @missing()"));
  EXPECT_ERROR(module.kernel("k"), Error, "missing");
  EXPECT_EQ(module.kernel("saxpy").info().name, "saxpy");
}

TEST_F(Lazy, BadInputAndUnknownNamesAreErrors) {
  EXPECT_THROW(load("define"), ParseError);
  const Module module = load(kernels_ir());
  EXPECT_ERROR(module.kernel("saxpi"), OptionError, "'saxpy'");
  EXPECT_ERROR(module.global("countr"), OptionError, "'countr'");
  EXPECT_EQ(hip->live["module"], 0);
}

TEST_F(Lazy, ThreadsThatRaceForOnePieceKeepOneCopy) {
  const Module module = load(kernels_ir());
  {
    const std::jthread first([&] { module.kernel("bump").launch({}, 1); });
    const std::jthread second([&] { static_cast<void>(module.kernel("peek")); });
    const std::jthread third([&] { static_cast<void>(module.global("counter")); });
  }
  EXPECT_THAT(module.global("counter").to_vector<int>(), ElementsAre(101));
  EXPECT_EQ(hip->live["module"], 1);
}

TEST_F(Lazy, EveryKernelSeesTheGlobalsThatTheHostDoes) {
  const std::string ir = data_file("corpus/clang/linkage.gfx942.ll");
  const Module module = load(ir);
  for (const std::string& name : module.kernel_names()) {
    const Kernel kernel = module.kernel(name);
    std::vector<Argument> arguments;
    for (const ArgumentInfo& info : kernel.info().arguments)
      arguments.push_back(info.kind == "by_value" ? Argument(0) : Argument(nullptr));
    kernel.launch_with({}, arguments);
    for (const auto& [global, address] : hip->launches.back().globals)
      if (global == "next_ticket" || global == "operations" || global == "primes") {
        EXPECT_EQ(module.global(global).data(), address) << global << " in " << name;
      }
  }
}

}  // namespace
}  // namespace wavejit::test
