// Kernels that use scratch, each for a different reason. All take (out, x, index, n, stride).
#include "../../../data/corpus/clang/device.h"

#define SPILLER(name, ...)                                                                     \
  KERNEL __VA_ARGS__ name(float* __restrict out, const float* __restrict x,                    \
                          const int* __restrict index, int n, int stride)
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("nounroll")

// Keeps an R x R tile of sums live round a loop.
template <int R> INLINE float outer_products(const float* x, int n) {
  float sum[R][R] = {};
  ROLLED for (int i = 0; i < n; ++i)
    UNROLL for (int r = 0; r < R; ++r)
      UNROLL for (int s = 0; s < R; ++s) sum[r][s] += x[i + r] * x[i + R + s];
  float total = 0;
  UNROLL for (int r = 0; r < R; ++r)
    UNROLL for (int s = 0; s < R; ++s) total += sum[r][s];
  return total;
}

SPILLER(too_many_waves, __attribute__((amdgpu_waves_per_eu(8), amdgpu_flat_work_group_size(1, 256)))) {
  out[global_x()] = outer_products<8>(x + global_x(), n);
}

// With no bound stated, LLVM allows for blocks of 1024, which leaves 128 VGPRs.
SPILLER(unstated_block) { out[global_x()] = outer_products<12>(x + global_x(), n); }

// Spills with a count of 16: its loads stay in front of the branches.
SPILLER(over_interleaved) {
  float sum = 0;
  for (int i = global_x(); i < n; i += stride) {
    float product = sum;
    UNROLL for (int j = 0; j < 12; ++j) product = product * 0.5f + x[i + j];
    if (product > 2) out[global_x() * n + i] = product;
    sum = product;
  }
  out[global_x() * n] += sum;
}

// Unrolled, the inner loop's loads are invariant, and all are lifted out of the outer one.
SPILLER(over_unrolled) {
  const float* weights = x + global_x();
  float value = 1;
  ROLLED for (int i = 0; i < n; ++i)
    UNROLL for (int j = 0; j < 160; ++j) value = value * 0.25f + weights[j];
  out[global_x()] = value;
}

// Spills nothing, and cannot be mended: the array is the scratch.
SPILLER(huge_array) {
  float bins[4096];
  ROLLED for (int i = 0; i < 4096; ++i) bins[i] = i;
  ROLLED for (int i = 0; i < n; ++i) bins[index[i + global_x()] % 4096u] += x[i];
  out[global_x()] = bins[stride % 4096u];
}
