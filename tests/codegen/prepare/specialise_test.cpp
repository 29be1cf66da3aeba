#include "bench/hints/loads_in_flight.h"
#include "tests/codegen/hints/fixtures.h"

namespace wavejit::test::tuning {
namespace {

constexpr const char* scalars = R"(
define amdgpu_kernel void @scalars(ptr addrspace(1) %out, ptr addrspace(1) %in, i8 %small,
                                   i64 %large, float %real, half %short, i1 %flag) {
  %value = load float, ptr addrspace(1) %in
  %a = sitofp i8 %small to float
  %b = sitofp i64 %large to float
  %c = fpext half %short to float
  %sum1 = fadd float %value, %a
  %sum2 = fadd float %sum1, %b
  %sum3 = fadd float %sum2, %c
  %result = select i1 %flag, float %sum3, float %real
  store float %result, ptr addrspace(1) %out
  ret void
})";

CompileOptions with(std::string_view name, std::string_view value) {
  CompileOptions options;
  options.kernel_options["scalars"].set(name, value);
  return options;
}

CompileOptions all_fixed() {
  CompileOptions options;
  KernelOptions& kernel = options.kernel_options["scalars"];
  kernel.block = {1, 1, 1};
  kernel.arguments[0] = {.alignment = 16, .no_alias = true};
  kernel.fix(2, -3);
  kernel.fix(3, 1000);
  kernel.fix(4, 0.1F);
  kernel.fix(5, 0.5);
  kernel.fix(6, true);
  return options;
}

TEST(Specialisation, SavesInstructionsAndRegistersUnderItsOwnKey) {
  const std::string ir = data_file("corpus/clang/matmul.gfx942.ll");
  CompileOptions options;
  options.kernel_options["tiled_matmul"].block = {16, 16, 1};
  for (const unsigned size : {3U, 4U, 5U}) options.kernel_options["tiled_matmul"].fix(size, 512);
  const CodeObject general = compile(ir);
  const CodeObject special = compile(ir, options);
  EXPECT_NE(special.report()->key, general.report()->key);
  EXPECT_LT(bench::count_instructions(special, "tiled_matmul"),
            bench::count_instructions(general, "tiled_matmul"));
  EXPECT_LT(special.kernels()[0].sgprs, general.kernels()[0].sgprs);
  EXPECT_EQ(compile(ir, options).report()->cache, CacheStatus::memory);
}

TEST(Specialisation, NoAliasLetsHintsReachALoop) {
  CompileOptions options{.only = {"may_alias"}};
  options.kernel_options["may_alias"].arguments[0].no_alias = true;
  EXPECT_EQ(bench::loads_in_flight(compile(kernels("loops"), options), "may_alias").peak, 8U);
}

TEST(Specialisation, LeavesResultsAsTheyWere) {
  CompileOptions options;
  KernelOptions& all = options.kernel_options["*"];
  all.block = {3, 1, 1};
  all.arguments[0] = {.alignment = 16, .no_alias = true};
  all.fix(3, 77);
  all.fix(4, 2);
  const Module original = load_original(kernels("loops"), {.interleave = 0});
  const Module special = load_optimised(kernels("loops"), options);
  for (const std::string& kernel : original.kernel_names()) {
    if (kernel == "fast_sum") continue;  // its IR lets LLVM reorder it, once the length is known
    EXPECT_EQ(run(special, kernel, 77, 2), run(original, kernel, 77, 2)) << kernel;
  }
}

TEST(Specialisation, RefusesALaunchThatBreaksAnAssumption) {
  const Kernel kernel = load_optimised(scalars, all_fixed()).kernel("scalars");
  alignas(16) std::array<float, 16> memory{};
  memory[8] = 7;
  const auto buffer = [&](std::size_t start, std::size_t count) {
    return Argument::host(&memory[start], count * sizeof(float));
  };
  const std::vector<Argument> good{
      buffer(0, 4),          buffer(8, 4),          Argument::number(-3), Argument::number(1000),
      Argument::number(0.1), Argument::number(0.5), Argument::number(1)};
  const auto launch_with = [&](std::size_t position, const Argument& argument, int block = 1) {
    std::vector<Argument> arguments = good;
    arguments[position] = argument;
    kernel.launch_with({.grid = 1, .block = block}, arguments);
  };
  EXPECT_ERROR(launch_with(2, Argument::number(3)), LaunchError, "2 being -3, but it is 3");
  EXPECT_ERROR(launch_with(3, Argument::number(1000 + (1LL << 40U))), LaunchError, "being 1000");
  EXPECT_ERROR(launch_with(4, 0.2F), LaunchError, "4 being 0.1, but it is 0.2");
  EXPECT_ERROR(launch_with(5, Argument::number(1.5)), LaunchError, "argument 5");
  EXPECT_ERROR(launch_with(6, Argument::number(0)), LaunchError, "6 being 1, but it is 0");
  EXPECT_ERROR(launch_with(0, buffer(1, 1)), LaunchError, "aligned to 16 bytes");
  EXPECT_ERROR(launch_with(1, buffer(0, 4)), LaunchError, "argument 1 overlaps it");
  EXPECT_ERROR(launch_with(1, buffer(3, 4)), LaunchError, "argument 1 overlaps it");
  EXPECT_ERROR(launch_with(0, good[0], 2), LaunchError, "block");
  EXPECT_EQ(memory[0], 0);
  launch_with(0, good[0]);
  EXPECT_EQ(memory[0], 7 - 3 + 1000 + 0.5F);
}

TEST(Specialisation, AssumptionsTravelWithTheSavedCode) {
  const CodeObject code =
      CodeObject::from_bytes(std::string(compile(scalars, all_fixed()).bytes()));
  const std::vector<ArgumentInfo>& arguments = code.kernel("scalars").arguments;
  EXPECT_EQ(arguments[0].alignment, 16U);
  EXPECT_TRUE(arguments[0].no_alias);
  EXPECT_EQ(arguments[1].fixed_bits, std::nullopt);
  EXPECT_EQ(arguments[2].fixed_bits, 0xfdU);
  EXPECT_EQ(arguments[5].fixed_bits, 0x3800U);
}

TEST(Specialisation, RefusesAFactThatDoesNotSuitItsArgument) {
  EXPECT_ERROR(compile(scalars, with("arg7", "1")), OptionError, "has no argument 7");
  EXPECT_ERROR(compile(scalars, with("arg0", "0")), OptionError, "cannot be fixed");
  EXPECT_ERROR(compile(scalars, with("arg2.align", "4")), OptionError, "only a pointer");
  for (const char* value : {"256", "-129", "1.5", "", "-", "ten"})
    EXPECT_ERROR(compile(scalars, with("arg2", value)), OptionError, "has the type i8");
  for (const char* value : {"1e5", "", "1,5"})
    EXPECT_ERROR(compile(scalars, with("arg5", value)), OptionError, "has the type half");
}

}  // namespace
}  // namespace wavejit::test::tuning
