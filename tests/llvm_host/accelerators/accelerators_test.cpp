#include "llvm_host/accelerators/accelerators.h"

#include "codegen/split/make_plan.h"
#include "codegen/unit/unit.h"
#include "support/thread_pool.h"
#include "tests/helpers.h"

namespace wavejit::test {
namespace {

using Uses = std::array<std::uint64_t, static_cast<std::size_t>(Accelerator::count)>;

/// Adds how often each took effect on a file of the test data.
void count_uses(std::string_view file, const std::string& arch, bool stock, Uses& uses) {
  ThreadPool(1).run({}, [&] {
    const Plan plan = make_plan(data_file(file), {{.arch = arch}}, {});
    compile_unit({.target = plan.target,
                  .options = {.preoptimized = true},
                  .text = plan.units.at(0).ir,
                  .stock_llvm = stock});
    for (std::size_t i = 0; i < uses.size(); ++i) uses[i] += uses_of(static_cast<Accelerator>(i));
  });
}

TEST(Accelerators, EachTakesEffect) {
  Uses uses{};
  count_uses("heavy/wide_matmul.gfx942.ll", "gfx942", false, uses);
  count_uses("corpus/triton/attention.gfx1100.ll", "gfx1100", false, uses);
  EXPECT_THAT(uses, testing::Each(testing::Gt(0)));
}

TEST(Accelerators, AreAllOffInStockLlvm) {
  Uses uses{};
  count_uses("corpus/triton/matmul.gfx1100.ll", "gfx1100", true, uses);
  EXPECT_THAT(uses, testing::Each(0));
}

}  // namespace
}  // namespace wavejit::test
