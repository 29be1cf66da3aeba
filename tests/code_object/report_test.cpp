#include "tests/codegen/hints/fixtures.h"

#include <random>
#include <sstream>

namespace wavejit::test::tuning {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

CodeObject spills(CompileOptions options = {}) {
  return compile(data_file("corpus/clang/spills.gfx942.ll"), std::move(options));
}

std::string line_with(const std::string& text, std::string_view word) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    if (line.find(word) != std::string::npos) return line;
  return {};
}

TEST(Table, AlignsFiguresAndMarksOnlyKernelsThatUseTheStack) {
  const CodeObject code = spills();
  const std::string table = code.to_table();
  const std::string scratch = " " + std::to_string(code.kernel("vgpr_spill").scratch_bytes) + " ";
  EXPECT_EQ(line_with(table, "vgpr_spill").find(scratch) + scratch.size(),
            table.find("scratch ") + 8);
  EXPECT_THAT(line_with(table, "vgpr_spill"), ContainsRegex("VGPRs \\(-32\\) +!$"));
  EXPECT_THAT(line_with(table, "sgpr_spill"), Not(HasSubstr("!")));
  EXPECT_THAT(table, Not(HasSubstr("\033")));
  EXPECT_THAT(line_with(code.to_table(true), "vgpr_spill"), HasSubstr("\033[1;31m"));
  EXPECT_THAT(line_with(code.to_table(true), "no_spill"), Not(HasSubstr("\033")));
}

TEST(Table, ListsTheRepairsThatWereTried) {
  EXPECT_THAT(spills({.spills = SpillPolicy::retry}).to_table(),
              ContainsRegex("vgpr_spill +a lower waves-per-EU target +0 .* kept"));
}

TEST(Comparison, ShowsWhatChangedCameAndWent) {
  const CodeObject before = spills({.only = {"no_spill", "vgpr_spill", "dynamic_stack"}});
  const CodeObject after =
      spills({.spills = SpillPolicy::retry, .only = {"no_spill", "vgpr_spill", "sgpr_spill"}});
  const std::string table = compare(before, after);
  const std::string scratch = std::to_string(before.kernel("vgpr_spill").scratch_bytes);
  EXPECT_THAT(line_with(table, "vgpr_spill"), ContainsRegex(" " + scratch + " -> 0 .*differs"));
  EXPECT_THAT(line_with(table, "no_spill"),
              testing::AllOf(HasSubstr("same"), Not(HasSubstr("->"))));
  EXPECT_THAT(line_with(table, "dynamic_stack"), HasSubstr("removed"));
  EXPECT_THAT(line_with(table, "sgpr_spill"), HasSubstr("added"));
}

TEST(Occupancy, FallsWithTheDynamicLdsOfALaunch) {
  const KernelInfo kernel = compile(kernels("tails"), {.only = {"f32_1x1"}}).kernel("f32_1x1");
  EXPECT_EQ(explain_occupancy("gfx942", kernel), (Occupancy{.waves = 8, .max_waves = 8}));
  // Two blocks of four waves fit in 64 KiB, and a third would at 42 granules each.
  EXPECT_EQ(explain_occupancy("gfx942:xnack-", kernel, 32768),
            (Occupancy{.waves = 2,
                       .max_waves = 8,
                       .limit = OccupancyLimit::lds,
                       .excess_lds_bytes = 32768 - (42 * 512)}));
  EXPECT_EQ(explain_occupancy("gfx9999", kernel).waves, 0U);
}

TEST(Occupancy, NamesABlockSizeThatLeavesSlotsEmpty) {
  CompileOptions options;
  options.kernel_options["saxpy"].block = {768, 1, 1};
  const CodeObject code = compile(data_file("corpus/clang/saxpy.gfx942.ll"), options);
  EXPECT_EQ(explain_occupancy(code.arch(), code.kernel("saxpy")),
            (Occupancy{.waves = 6, .max_waves = 8, .limit = OccupancyLimit::block_size}));
}

TEST(Disassembly, RefusesAnUnknownKernelAndAGpuThatLlvmCannotRead) {
  EXPECT_ERROR(disassemble(spills(), "missing"), OptionError, "'no_spill'");
  const CodeObject old = compile("define amdgpu_kernel void @k() { ret void }", {.arch = "gfx700"});
  EXPECT_ERROR(disassemble(old), OptionError, "no disassembler for 'gfx700'");
  EXPECT_THAT(compare(old, spills()), HasSubstr("gfx700 -> gfx942"));
}

TEST(Disassembly, ListsRandomWordsWithoutCrashing) {
  std::mt19937 random(1);
  std::string words = ".long 0";
  for (int i = 0; i < 20000; ++i) words += "," + std::to_string(random());
  const std::string ir = "define amdgpu_kernel void @k() { call void asm sideeffect \"" + words +
                         "\", \"\"() ret void }";
  for (const char* arch : {"gfx803", "gfx942", "gfx1030", "gfx1201"})
    EXPECT_THAT(disassemble(compile(ir, {.arch = arch})), HasSubstr(".byte 0x")) << arch;
}

TEST(Disassembly, GivesAListingOrAnErrorForDamagedBytes) {
  const std::string good(compile(data_file("corpus/clang/gather.gfx942.ll")).bytes());
  std::mt19937 random(1);
  int listed = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = good;
    for (int i = 0; i < 4; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      listed += disassemble(CodeObject::from_bytes(bytes)).empty() ? 0 : 1;
    } catch (const Error& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
  EXPECT_GT(listed, 10);
}

}  // namespace
}  // namespace wavejit::test::tuning
