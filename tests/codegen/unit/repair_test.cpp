#include "tests/codegen/hints/fixtures.h"

namespace wavejit::test::tuning {
namespace {

using testing::ElementsAre;

CompileOptions spilling_options(SpillPolicy policy) {
  CompileOptions options{.spills = policy};
  options.kernel_options["unstated_block"].retry_block_size = 256;
  options.kernel_options["over_interleaved"].interleave = 16;
  return options;
}

std::vector<std::string> kept_changes(const CodeObject& code, std::string_view kernel) {
  std::vector<std::string> changes;
  for (const RepairAttempt& attempt : code.report()->repairs)
    if (attempt.kernel == kernel && attempt.kept) changes.push_back(attempt.change);
  return changes;
}

TEST(SpillRepair, MendsEachKindWithItsOwnRung) {
  for (const bool split : {true, false}) {
    CompileOptions options = spilling_options(SpillPolicy::retry);
    options.split = split;
    const CodeObject after = compile(kernels("spilling"), options);
    const CodeObject before = compile(kernels("spilling"), spilling_options(SpillPolicy::allow));
    for (const auto& [kernel, change] :
         std::map<std::string, std::string>{{"over_interleaved", "no hints"},
                                            {"unstated_block", "the stated block size"},
                                            {"too_many_waves", "a lower waves-per-EU target"},
                                            {"over_unrolled", "less unrolling"}}) {
      EXPECT_GT(before.kernel(kernel).scratch_bytes, 0U) << kernel;
      EXPECT_EQ(after.kernel(kernel).scratch_bytes, 0U) << kernel;
      EXPECT_THAT(kept_changes(after, kernel), ElementsAre(change));
    }
    EXPECT_EQ(before.kernel("unstated_block").max_block_size, 1024U);
    EXPECT_EQ(after.kernel("unstated_block").max_block_size, 256U);
  }
}

TEST(SpillRepair, LiftsARegisterLimitAndTouchesNoOtherKernel) {
  const std::string ir = data_file("corpus/clang/spills.gfx942.ll");
  const CodeObject before = compile(ir);
  const CodeObject after = compile(ir, {.spills = SpillPolicy::retry});
  EXPECT_GT(before.kernel("vgpr_spill").scratch_bytes, 0U);
  EXPECT_EQ(after.kernel("vgpr_spill").scratch_bytes, 0U);
  for (const char* kernel : {"no_spill", "sgpr_spill", "dynamic_stack"})
    EXPECT_EQ(after.kernel(kernel), before.kernel(kernel));
}

TEST(SpillRepair, KeepsAndWarnsOfAKernelThatItCannotMend) {
  const CodeObject code = compile(kernels("spilling"), spilling_options(SpillPolicy::retry));
  EXPECT_THAT(kept_changes(code, "huge_array"), ElementsAre("no change"));
  EXPECT_THAT(code.report()->warnings, ElementsAre(testing::HasSubstr("'huge_array'")));
}

TEST(SpillRepair, CachesItsChoiceAndItsReport) {
  const TemporaryFolder folder;
  const auto compile_anew = [&] {
    return Compiler({.cache_dir = folder.path()})
        .compile(kernels("spilling"), {.spills = SpillPolicy::retry, .only = {"too_many_waves"}});
  };
  const CodeObject first = compile_anew();
  const CodeObject second = compile_anew();
  EXPECT_EQ(second.report()->cache, CacheStatus::disk);
  EXPECT_EQ(second.bytes(), first.bytes());
  EXPECT_THAT(second.report()->repairs, testing::SizeIs(2));
  EXPECT_EQ(second.report()->repairs, first.report()->repairs);
}

TEST(SpillRepair, GivesDumpsThatCanBeSwappedBackIn) {
  CompileOptions options = spilling_options(SpillPolicy::retry);
  options.kernel_options["unstated_block"].max_block_size = 1024;
  options.only = {"unstated_block"};
  for (const char* dump : {"opt", "gcn"}) {
    const TemporaryFolder folder;
    const CodeObject mended = Compiler({.cache = false, .dump = dump, .dump_dir = folder.path()})
                                  .compile(kernels("spilling"), options);
    const CodeObject swapped = Compiler({.cache = false, .override_dir = folder.path()})
                                   .compile(kernels("spilling"), options);
    EXPECT_THAT(swapped.report()->warnings, ElementsAre(testing::HasSubstr("edited dump")));
    EXPECT_EQ(swapped.kernels(), mended.kernels()) << dump;
  }
}

TEST(SpillRepair, LeavesResultsAsTheyWere) {
  const Module original = load_original(kernels("spilling"), spilling_options(SpillPolicy::allow));
  const Module repaired = load_optimised(kernels("spilling"), spilling_options(SpillPolicy::retry));
  for (const std::string& kernel : original.kernel_names())
    EXPECT_EQ(run(repaired, kernel, 37, 2), run(original, kernel, 37, 2)) << kernel;
}

}  // namespace
}  // namespace wavejit::test::tuning
