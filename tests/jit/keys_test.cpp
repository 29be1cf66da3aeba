#include "tests/helpers.h"
#include "tests/jit/modules.h"

#include <set>

namespace wavejit::test {
namespace {

Library library_returning(int value) {
  return {"helper.ll", "define i32 @helper() {\n ret i32 " + std::to_string(value) + "\n}"};
}

const std::string caller = "declare i32 @helper()\n" + storing_kernel("other", 1) +
                           kernel_with("k", "%x = call i32 @helper()\n"
                                            "store i32 %x, ptr addrspace(1) %out");

TEST(CacheKey, ChangesWithEverythingThatAffectsTheOutput) {
  const std::vector<std::function<void(CompileOptions&)>> changes{
      [](auto&) {},
      [](auto& it) { it.arch = "gfx1030"; },
      [](auto& it) { it.arch = "gfx1010:xnack+"; },
      [](auto& it) { it.arch = "gfx1010:xnack-"; },
      [](auto& it) { it.opt_level = 1; },
      [](auto& it) { it.interleave = 0; },
      [](auto& it) { it.interleave = 8; },
      [](auto& it) { it.preoptimized = true; },
      [](auto& it) { it.split = false; },
      [](auto& it) { it.retarget = true; },
      [](auto& it) { it.code_object_version = 6; },
      [](auto& it) { it.wave_size = 64; },
      [](auto& it) { it.link = {library_returning(2)}; },
      [](auto& it) { it.merge = {library_returning(2)}; },
      [](auto& it) { it.spills = SpillPolicy::retry; },
      [](auto& it) { it.only = {"k"}; },
      [](auto& it) { it.kernel_options["k"].interleave = 2; }};
  const Compiler cached({.cache_dir = std::filesystem::path()});
  const Compiler uncached({.cache = false});
  std::set<std::string> keys;
  for (const auto& change : changes) {
    CompileOptions options{.arch = "gfx1010", .link = {library_returning(1)}};
    change(options);
    const CodeObject code = cached.compile(caller, options);
    EXPECT_TRUE(keys.insert(code.report()->key).second) << "change " << keys.size();
    EXPECT_EQ(code.bytes(), uncached.compile(caller, options).bytes()) << "change " << keys.size();
  }
}

TEST(CacheKey, FollowsTheDeviceLibrariesContentsAndNotTheirPlace) {
  const std::string ir = storing_kernel("k", 1);
  const auto key_with = [&](const std::string& ocml) {
    const TemporaryFolder folder;
    write_bytes(folder / "ocml.bc", ocml);
    return Compiler({.cache = false, .device_libs = folder.path()})
        .compile(ir, gfx942)
        .report()
        ->key;
  };
  EXPECT_EQ(key_with("one"), key_with("one"));
  EXPECT_NE(key_with("one"), key_with("two"));
}

TEST(CacheKey, IgnoresNamesPolicyAndSpelling) {
  const TemporaryFolder folder;
  const Compiler compiler({.jobs = 1, .cache_dir = folder.path()});
  Library library = library_returning(1);
  const CodeObject first =
      compiler.compile(caller, {.arch = "gfx90a:sramecc+:xnack-", .link = {library}});
  EXPECT_EQ(first.report()->cache, CacheStatus::miss);

  library.name = "renamed.ll";
  const CompileOptions same{.arch = "GFX90A:xnack-:sramecc+",
                            .name = "other.ll",
                            .link = {library},
                            .spills = SpillPolicy::reject};
  EXPECT_EQ(compiler.compile(caller, same).report()->cache, CacheStatus::memory);
  const CodeObject again = Compiler({.jobs = 3, .cache_dir = folder.path()}).compile(caller, same);
  EXPECT_EQ(again.report()->cache, CacheStatus::disk);
  EXPECT_EQ(again.report()->key, first.report()->key);
  EXPECT_EQ(again.kernels(), first.kernels());
}

TEST(SpillPolicy, RejectsEveryKernelAtFaultAndNoOtherOnAMissAndOnAHit) {
  const std::string ir = data_file("corpus/clang/spills.gfx942.ll");
  const Compiler compiler({.cache_dir = std::filesystem::path()});
  for (int round = 0; round < 2; ++round) {
    try {
      compiler.compile(ir, {.spills = SpillPolicy::reject});
      ADD_FAILURE() << "it was accepted";
    } catch (const SpillError& error) {
      EXPECT_THAT(error.kernels(),
                  testing::ElementsAre(testing::Field(&KernelInfo::name, "vgpr_spill"),
                                       testing::Field(&KernelInfo::name, "dynamic_stack")));
      EXPECT_THAT(error.what(), testing::Not(testing::ContainsRegex("no_spill|sgpr_spill")));
    }
  }
  EXPECT_EQ(compiler.compile(ir, {}).report()->warnings.size(), 2);
  const CodeObject code = compiler.compile(ir, {.spills = SpillPolicy::allow});
  EXPECT_THAT(code.report()->warnings, testing::IsEmpty());
  EXPECT_GT(code.kernel("vgpr_spill").vgpr_spills, 0);
  EXPECT_GT(code.kernel("sgpr_spill").sgpr_spills, 0);
}

TEST(SpillPolicy, TellsAPrivateArrayFromASpill) {
  const std::string ir = kernel_with("k", "%array = alloca [64 x i32], addrspace(5)\n"
                                          "store volatile i32 1, ptr addrspace(5) %array");
  EXPECT_ERROR(
      Compiler({.cache = false}).compile(ir, {.arch = "gfx942", .spills = SpillPolicy::reject}),
      SpillError, "private array");
}

}  // namespace
}  // namespace wavejit::test
