#include "tests/codegen/hints/fixtures.h"

namespace wavejit::test::tuning {
namespace {

class InterleavedLoops : public testing::TestWithParam<unsigned> {};

// Lengths on both sides of one and two whole groups, for each count and stride.
TEST_P(InterleavedLoops, GiveTheOriginalsResultsBitForBit) {
  const std::string ir = kernels("loops");
  const Module original = load_original(ir, {.interleave = 0});
  const Module hinted = load_optimised(ir, {.interleave = GetParam()});
  for (const std::string& kernel : original.kernel_names())
    for (const int stride : {1, 2, 3})
      for (int n = 0; n <= 105; n += n < 36 ? 1 : 3)
        ASSERT_EQ(run(hinted, kernel, n, stride), run(original, kernel, n, stride))
            << kernel << " with n = " << n << " and stride = " << stride;
}

TEST_P(InterleavedLoops, UpdateOneElementInOrderWhenTheStrideIsZero) {
  const std::string ir = kernels("loops");
  EXPECT_EQ(run(load_optimised(ir, {.interleave = GetParam()}), "update_any_stride", 40, 0),
            run(load_original(ir, {.interleave = 0}), "update_any_stride", 40, 0));
}

INSTANTIATE_TEST_SUITE_P(Counts, InterleavedLoops, testing::Values(3, 8, 16));

TEST(InterleavedLoop, StopsWhereTheOriginalDoesWhenItsCounterWraps) {
  // The 8-bit counter passes the bound and then wraps to below it, within one group.
  const std::string ir = R"(
define amdgpu_kernel void @wraps(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %x,
                                 ptr addrspace(1) %index, i32 %n, i32 %stride) {
entry:
  %step = trunc i32 %stride to i8
  %bound = trunc i32 %n to i8
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %wide = zext i8 %i to i64
  %at = getelementptr float, ptr addrspace(1) %x, i64 %wide
  %value = load float, ptr addrspace(1) %at
  %more = fadd float %sum, %value
  %next = add i8 %i, %step
  %again = icmp ult i8 %next, %bound
  br i1 %again, label %loop, label %done
done:
  store float %more, ptr addrspace(1) %out
  ret void
})";
  const Module original = load_original(ir);
  const Module hinted = load_optimised(ir);
  ASSERT_THAT(remarks_on(hinted.code(), "wraps"), testing::HasSubstr("interleaved by 8"));
  for (int stride = 1; stride < 256; stride += 6)
    for (const int n : {100, 200, 250})
      ASSERT_EQ(run(hinted, "wraps", n, stride), run(original, "wraps", n, stride)) << stride;
}

}  // namespace
}  // namespace wavejit::test::tuning
