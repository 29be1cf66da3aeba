#include "bench/hints/loads_in_flight.h"
#include "tests/codegen/hints/fixtures.h"

namespace wavejit::test::tuning {
namespace {

using testing::HasSubstr;

TEST(Hints, PutFourTimesTheLoadsInFlight) {
  const CodeObject plain = compile(kernels("loops"), {.interleave = 0});
  const CodeObject hinted = compile(kernels("loops"));
  for (const char* kernel :
       {"gather", "grid_stride_sum", "unsigned_stride_sum", "wide_stride_sum", "fast_sum",
        "backwards", "copy_scaled", "update_in_place", "arg_max"}) {
    const unsigned before = bench::loads_in_flight(plain, kernel).before_first_wait;
    EXPECT_GT(before, 0U) << kernel;
    EXPECT_GE(bench::loads_in_flight(hinted, kernel).before_first_wait, 4 * before) << kernel;
  }
}

TEST(Hints, ObeyAnExplicitCount) {
  for (const unsigned count : {2U, 5U, 16U}) {
    const CodeObject code =
        compile(kernels("loops"), {.interleave = count, .only = {"grid_stride_sum"}});
    EXPECT_EQ(bench::loads_in_flight(code, "grid_stride_sum").peak, count);
  }
}

TEST(Hints, LeaveALoopAloneAndSayWhy) {
  const CodeObject plain = compile(kernels("loops"), {.interleave = 0});
  const CodeObject hinted = compile(kernels("loops"));
  for (const auto& [kernel, reason] :
       std::map<std::string, std::string>{{"may_alias", "possible aliasing"},
                                          {"running_sum", "possible aliasing"},
                                          {"loaded_stride", "an unknown stride"},
                                          {"chase", "an unknown stride"},
                                          {"search", "it can be left in the middle"},
                                          {"with_barrier", "it has a convergent operation"},
                                          {"own_interleave", "the frontend's own hint wins"},
                                          {"own_no_unroll", "the frontend's own hint wins"}}) {
    EXPECT_THAT(remarks_on(hinted, kernel), HasSubstr("not interleaved: " + reason));
    EXPECT_EQ(bench::code_lines(hinted, kernel), bench::code_lines(plain, kernel)) << kernel;
  }
}

TEST(Hints, RemarkOnEveryLoopAlsoOnACacheHit) {
  static_cast<void>(compile(kernels("loops")));
  const CodeObject code = compile(kernels("loops"));
  ASSERT_EQ(code.report()->cache, CacheStatus::memory);
  EXPECT_THAT(remarks_on(code, "nested"),
              testing::AllOf(HasSubstr("loop 1: not interleaved: it holds another loop"),
                             HasSubstr("loop 2: interleaved by 8"),
                             HasSubstr("loop 3: interleaved by 8")));
}

TEST(Remainder, AddsOnlyTheFewRegistersOfALoopsState) {
  for (const unsigned count : {2U, 8U}) {
    const CodeObject code = compile(kernels("tails"), {.interleave = count});
    for (const KernelInfo& kernel : code.kernels()) {
      if (kernel.name.ends_with("_even")) continue;
      ASSERT_THAT(remarks_on(code, kernel.name), HasSubstr(": interleaved by"));
      EXPECT_LE(kernel.vgprs, code.kernel(kernel.name + "_even").vgprs + 4)
          << kernel.name << " at " << count;
    }
  }
}

bool is_no_worse(const KernelInfo& kernel, const KernelInfo& plain) {
  return kernel.occupancy >= plain.occupancy && kernel.scratch_bytes <= plain.scratch_bytes;
}

TEST(Guard, GivesTheLargestCountThatCostsNoOccupancy) {
  const std::string ir = kernels("guarded");
  const CodeObject plain = compile(ir, {.interleave = 0});
  const CodeObject guarded = compile(ir);
  unsigned largest = 8;
  const auto with_count = [&] { return compile(ir, {.interleave = largest, .only = {"tight"}}); };
  while (!is_no_worse(with_count().kernel("tight"), plain.kernel("tight"))) --largest;
  ASSERT_GT(largest, 1U);
  ASSERT_LT(largest, 8U) << "the kernel no longer needs the guard";
  EXPECT_EQ(bench::code_lines(guarded, "tight"), bench::code_lines(with_count(), "tight"));
  EXPECT_THAT(remarks_on(guarded, "tight"), HasSubstr("a count of 8 gives"));
}

TEST(Guard, JudgesEachKernelOfAUnitOnItsOwn) {
  const std::string ir = kernels("guarded");
  const CodeObject plain = compile(ir, {.interleave = 0, .split = false});
  const CodeObject guarded = compile(ir, {.split = false});
  for (const KernelInfo& kernel : guarded.kernels())
    EXPECT_TRUE(is_no_worse(kernel, plain.kernel(kernel.name))) << kernel.name;
  EXPECT_THAT(remarks_on(guarded, "roomy"), HasSubstr("interleaved by 8"));
  EXPECT_THAT(remarks_on(guarded, "full"), HasSubstr("any count would cost scratch or occupancy"));
}

TEST(Guard, LeavesResultsAsTheyWere) {
  const Module original = load_original(kernels("guarded"));
  const Module guarded = load_optimised(kernels("guarded"));
  for (const std::string& kernel : original.kernel_names())
    EXPECT_EQ(run(guarded, kernel, 50, 2), run(original, kernel, 50, 2)) << kernel;
}

}  // namespace
}  // namespace wavejit::test::tuning
