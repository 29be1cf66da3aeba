#include "tests/helpers.h"
#include "tests/jit/modules.h"

#include <algorithm>
#include <random>
#include <regex>

namespace wavejit::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAreArray;

/// A module as a frontend would number it: private names, types, attribute groups and metadata all
/// follow the kernels' order.
struct Source {
  struct Kernel {
    std::string name;
    int constant;
  };
  std::vector<Kernel> kernels;
  int revision = 0;

  [[nodiscard]] std::string text() const {
    std::string ir = R"(
source_filename = "rev.hip"
@__hip_cuid_REV = addrspace(1) global i8 0
@unused_REV = addrspace(1) global i32 REV
@total = addrspace(1) global i32 0
@primes = internal addrspace(1) global [4 x i32] [i32 2, i32 3, i32 5, i32 7]
@tile = internal addrspace(3) global [64 x i32] poison
declare float @__ocml_exp_f32(float)
define i32 @helper(i32 %xREV) noinline {
  %slot = getelementptr i32, ptr addrspace(1) @primes, i32 %xREV
  %prime = load i32, ptr addrspace(1) %slot
  ret i32 %prime
})";
    ir = std::regex_replace(ir, std::regex("REV|rev"), std::to_string(revision));
    const std::vector<std::string> bodies{
        "%r = call i32 @helper(i32 %x)",
        "%r = atomicrmw add ptr addrspace(1) @total, i32 %x monotonic",
        "%r = atomicrmw add ptr addrspace(3) @tile, i32 %x monotonic",
        "%f = uitofp i32 %x to float\n%e = call float @__ocml_exp_f32(float %f)\n"
        "%r = fptoui float %e to i32"};
    int number = revision;
    for (const auto& [name, constant] : kernels) {
      std::string part = R"(
%pair.PLACE = type { i32, i32 }
@.table.PLACE = private addrspace(4) constant [2 x i32] [i32 1, i32 VALUE]
define amdgpu_kernel void @NAME(ptr addrspace(1) %out, i32 %i) #PLACE {
  %slot = getelementptr i32, ptr addrspace(4) @.table.PLACE, i32 %i
  %x = load i32, ptr addrspace(4) %slot, !range !PLACE
  BODY
  %field = getelementptr %pair.PLACE, ptr addrspace(1) %out, i32 0, i32 1
  store i32 %r, ptr addrspace(1) %field
  ret void
}
attributes #PLACE = { nounwind "amdgpu-flat-work-group-size"="1,256" }
!PLACE = !{i32 0, i32 99999})";
      for (const auto& [mark, value] : {std::pair("PLACE", std::to_string(number++)),
                                        {"VALUE", std::to_string(constant)},
                                        {"NAME", name},
                                        {"BODY", bodies[constant % bodies.size()]}})
        part = std::regex_replace(part, std::regex(mark), value);
      ir += part;
    }
    return ir;
  }
};

TEST(Incremental, RandomEditsRecompileOnlyWhatChangedAndGiveTheColdBytes) {
  std::mt19937 random(2026);
  const Compiler warm({.cache_dir = std::filesystem::path()});
  const Compiler cold({.jobs = 1, .cache = false});
  Source source{{{"a", 0}, {"b", 1}, {"c", 2}, {"d", 3}}};
  warm.compile(source.text(), gfx942);
  for (source.revision = 1; source.revision <= 24; ++source.revision) {
    auto& kernels = source.kernels;
    const auto chosen = kernels.begin() + static_cast<int>(random() % kernels.size());
    const int fresh = (4 * source.revision) + static_cast<int>(random() % 4);
    std::vector<std::string> changed;
    const unsigned edit = random() % 4;
    if (edit == 0) {
      chosen->constant = fresh;
      changed = {chosen->name};
    } else if (edit == 1) {
      changed = {kernels.insert(chosen, {"k" + std::to_string(fresh), fresh})->name};
    } else if (edit == 2 && kernels.size() > 3) {
      kernels.erase(chosen);
    } else {
      std::ranges::shuffle(kernels, random);
    }
    const CodeObject code = warm.compile(source.text(), gfx942);
    EXPECT_THAT(code.report()->compiled_kernels, UnorderedElementsAreArray(changed));
    ASSERT_EQ(code.bytes(), cold.compile(source.text(), gfx942).bytes()) << source.text();
  }
}

TEST(Incremental, OneEditInTheManyKernelModuleRecompilesOneKernel) {
  const Compiler compiler({.cache_dir = std::filesystem::path()});
  const CompileOptions options{.interleave = 0};
  compiler.compile(data_file("corpus/clang/many_kernels.gfx942.bc"), options);
  const CodeObject code =
      compiler.compile(data_file("corpus/clang/many_kernels_edited.gfx942.bc"), options);
  EXPECT_EQ(code.report()->cache, CacheStatus::partial);
  EXPECT_THAT(code.report()->compiled_kernels, ElementsAre(testing::HasSubstr("conv2dILi1E")));
}

TEST(Selection, CompilesAKernelAndThoseThatShareItsMutableGlobals) {
  const std::string ir = Source{{{"a", 0}, {"b", 1}, {"c", 4}, {"d", 5}}}.text();
  const Compiler compiler({.cache = false});
  const auto compiled_for = [&](const std::string& name) {
    return compiler.compile(ir, {.arch = "gfx942", .only = {name}}).report()->compiled_kernels;
  };
  EXPECT_THAT(compiler.kernel_names(ir, gfx942), ElementsAre("a", "b", "c", "d"));
  EXPECT_THAT(compiled_for("a"), ElementsAre("a"));
  EXPECT_THAT(compiled_for("d"), ElementsAre("b", "d"));
  EXPECT_THAT(compiled_for("total"), ElementsAre("b", "d"));
  EXPECT_THAT(compiled_for("unused_0"), ElementsAre());
  EXPECT_ERROR(compiled_for("e"), OptionError, "'a', 'b', 'c' and 'd'");
}

}  // namespace
}  // namespace wavejit::test
