// Kernels for which the default count is fine, too much, and far too much.
// All take (out, x, index, n, stride).
#include "../../../data/corpus/clang/device.h"

// A grid-stride loop, round which LIVE other values must stay in registers.
template <int LIVE> INLINE void keep_live(float* out, const float* x, int n, int stride) {
  float held[LIVE];
#pragma unroll
  for (int j = 0; j < LIVE; ++j) held[j] = static_cast<const volatile float*>(x)[global_x() + j];
  float sum = 0;
  for (int i = global_x(); i < n; i += stride) sum += x[i] * x[3 * i];
#pragma unroll
  for (int j = 0; j < LIVE; ++j) sum = sum / 2 + held[j];
  out[global_x()] = sum;
}

#define GUARDED(name, LIVE)                                                                       \
  KERNEL name(float* __restrict out, const float* __restrict x, const int*, int n, int stride) {  \
    keep_live<LIVE>(out, x, n, stride);                                                           \
  }

GUARDED(roomy, 1)
GUARDED(tight, 42)
GUARDED(full, 53)
