#include "bench/hints/loads_in_flight.h"
#include "tests/codegen/hints/fixtures.h"

namespace wavejit::test::tuning {
namespace {

using testing::HasSubstr;
using testing::Not;

CompileOptions with(const std::string& kernel, std::string_view name, std::string_view value) {
  CompileOptions options;
  options.kernel_options[kernel].set(name, value);
  return options;
}

/// Two kernels that are alike, and share a function.
constexpr const char* twins = R"(
define float @ratio(float %a, float %b) {
  %quotient = fdiv float %a, %b
  %result = call float @llvm.fmuladd.f32(float %quotient, float %a, float %b)
  ret float %result
}
define amdgpu_kernel void @first(ptr addrspace(1) %out, float %a, float %b) {
  %result = call float @ratio(float %a, float %b)
  store float %result, ptr addrspace(1) %out
  ret void
}
define amdgpu_kernel void @second(ptr addrspace(1) %out, float %a, float %b) {
  %result = call float @ratio(float %a, float %b)
  store float %result, ptr addrspace(1) %out
  ret void
})";

/// The listing of `first` with the option, having checked that `second` did not get it.
std::string first_twin(std::string_view name, std::string_view value) {
  CompileOptions options = with("first", name, value);
  options.split = false;
  const CodeObject code = compile(twins, options);
  EXPECT_EQ(bench::code_lines(code, "second"), bench::code_lines(compile(twins), "second"));
  return disassemble(code, "first");
}

TEST(KernelOption, FastMathReachesCalleesButNoOtherKernel) {
  EXPECT_THAT(disassemble(compile(twins), "first"), HasSubstr("v_div_fixup"));
  EXPECT_THAT(first_twin("fast-math", "true"), Not(HasSubstr("v_div_fixup")));
  EXPECT_THAT(first_twin("fast-math", "false"), HasSubstr("v_add_f32"));
}

TEST(KernelOption, FlushingDenormalsSwitchesTheModeRoundADivision) {
  EXPECT_THAT(first_twin("flush-denormals", "true"), HasSubstr("s_setreg"));
  EXPECT_THAT(first_twin("flush-denormals", "false"), Not(HasSubstr("s_setreg")));
}

TEST(KernelOption, InterleaveOverridesTheModulesCountEvenIfThatIsOff) {
  CompileOptions options = with("grid_stride_sum", "interleave", "4");
  options.interleave = 0;
  const CodeObject code = compile(kernels("loops"), options);
  EXPECT_EQ(bench::loads_in_flight(code, "grid_stride_sum").peak, 4U);
  EXPECT_EQ(bench::loads_in_flight(code, "backwards").peak, 1U);
}

TEST(KernelOption, RegisterLimitsBoundTheReportedFigures) {
  for (const char* arch : {"gfx942", "gfx906", "gfx1100"}) {
    CompileOptions options = with("unstated_block", "max-vgprs", "48");
    options.kernel_options["unstated_block"].max_sgprs = 32;
    options.only = {"unstated_block"};
    options.arch = arch;
    options.retarget = true;
    const KernelInfo kernel = compile(kernels("spilling"), options).kernel("unstated_block");
    EXPECT_EQ(kernel.vgprs, 48U) << arch;
    EXPECT_LE(kernel.sgprs, 32U) << arch;
  }
}

TEST(KernelOption, BlockSizeAndWavesSetTheRegisterBudget) {
  CompileOptions options = with("unstated_block", "max-block-size", "256");
  options.only = {"unstated_block"};
  const auto figures = [&] { return compile(kernels("spilling"), options).kernels().front(); };
  EXPECT_EQ(figures().max_block_size, 256U);
  EXPECT_EQ(figures().scratch_bytes, 0U);
  options.kernel_options["unstated_block"].set("waves-per-eu", "5");
  EXPECT_EQ(figures().occupancy, 5U);
  options.kernel_options["unstated_block"].set("waves-per-eu", "1,1");
  EXPECT_EQ(figures().occupancy, 1U);
  EXPECT_EQ(explain_occupancy("gfx942", figures()).limit, OccupancyLimit::waves_per_eu);
}

TEST(KernelOption, SchedulingChangesTheCode) {
  const auto code_with = [](std::string_view strategy) {
    CompileOptions options = with("*", "scheduling", strategy);
    options.only = {"f32_4x4"};
    options.interleave = 4;
    return disassemble(compile(kernels("tails"), options));
  };
  const std::string usual =
      disassemble(compile(kernels("tails"), {.interleave = 4, .only = {"f32_4x4"}}));
  EXPECT_EQ(code_with("max-occupancy"), usual);
  for (const char* strategy :
       {"max-ilp", "max-memory-clause", "iterative-ilp", "iterative-min-registers"})
    EXPECT_NE(code_with(strategy), usual) << strategy;
}

TEST(KernelOption, AKernelsOwnOverridesThoseForAll) {
  CompileOptions options = with("*", "max-block-size", "128");
  options.kernel_options["second"].max_block_size = 64;
  const CodeObject code = compile(twins, options);
  EXPECT_EQ(code.kernel("first").max_block_size, 128U);
  EXPECT_EQ(code.kernel("second").max_block_size, 64U);
}

TEST(KernelOption, RecompilesOnlyItsOwnKernel) {
  const Compiler compiler({.cache_dir = ""});
  const std::string ir = data_file("corpus/clang/spills.gfx942.ll");
  const CodeObject plain = compiler.compile(ir, {});
  const CodeObject tuned = compiler.compile(ir, with("no_spill", "max-vgprs", "32"));
  EXPECT_NE(tuned.report()->key, plain.report()->key);
  EXPECT_THAT(tuned.report()->compiled_kernels, testing::ElementsAre("no_spill"));
}

TEST(KernelOption, BadTextIsRefusedAndChangesNothing) {
  KernelOptions options;
  EXPECT_ERROR(options.set("vgprs", "64"), OptionError, "max-vgprs");
  EXPECT_ERROR(options.set("interleave", "17"), OptionError, "from 0 to 16");
  EXPECT_ERROR(options.set("interleave", "-1"), OptionError, "a whole number");
  EXPECT_ERROR(options.set("scheduling", ""), OptionError, "max-ilp");
  EXPECT_ERROR(options.set("waves-per-eu", "4,2"), OptionError, "a minimum");
  EXPECT_ERROR(options.set("block", "64,"), OptionError, "X,Y,Z");
  EXPECT_ERROR(options.set("block", "65536,65536"), OptionError, "1024");
  EXPECT_ERROR(options.set("fast-math", "maybe"), OptionError, "true or false");
  EXPECT_ERROR(options.set("arg1.align", "24"), OptionError, "a power of two");
  EXPECT_ERROR(options.set("arg", "1"), OptionError, "no kernel option");
  EXPECT_EQ(options, KernelOptions{});
}

TEST(KernelOption, OneThatTheKernelCannotTakeIsRefused) {
  EXPECT_ERROR(compile(twins, with("third", "fast-math", "1")), OptionError, "'first'");
  EXPECT_ERROR(compile(twins, with("first", "waves-per-eu", "9")), OptionError, "its GPU holds 8");
  EXPECT_ERROR(compile(twins, with("first", "waves-per-eu", "1,2")), OptionError, "max-block-size");
  EXPECT_ERROR(compile(kernels("tails"), with("f32_1x1", "block", "512")), OptionError, "1 to 256");
  CompileOptions options;
  options.kernel_options["first"].interleave = 99;
  EXPECT_ERROR(compile(twins, options), OptionError, "from 0 to 16");
}

}  // namespace
}  // namespace wavejit::test::tuning
