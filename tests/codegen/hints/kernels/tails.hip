// GEMM-like kernels in pairs: one with any trip count, one told that 16 divides it.
#include "../../../data/corpus/clang/device.h"

// Each work-item makes an R x S tile of c = a * b. `a` is row major, or column major if TRANSPOSED.
template <class T, class Index, int R, int S, bool TRANSPOSED, bool EVEN>
INLINE void gemm(T* __restrict c, const T* __restrict a, const T* __restrict b, int m, int n, int k) {
  if (EVEN) __builtin_assume(k % 16 == 0);
  Index row = global_y() * R, column = global_x() * S;
  T sum[R][S] = {};
  for (Index i = 0; i < k; ++i)
    for (int r = 0; r < R; ++r)
      for (int s = 0; s < S; ++s)
        sum[r][s] += a[TRANSPOSED ? i * m + row + r : (row + r) * k + i] * b[i * n + column + s];
  for (int r = 0; r < R; ++r)
    for (int s = 0; s < S; ++s) c[(row + r) * n + column + s] = sum[r][s];
}

#define GEMM(name, T, ...)                                                                      \
  KERNEL __attribute__((amdgpu_flat_work_group_size(1, 256)))                                   \
  name(T* __restrict c, const T* __restrict a, const T* __restrict b, int m, int n, int k) {    \
    gemm<T, __VA_ARGS__>(c, a, b, m, n, k);                                                     \
  }
#define PAIR(name, ...) GEMM(name, __VA_ARGS__, false) GEMM(name##_even, __VA_ARGS__, true)

PAIR(f32_1x1, float, int, 1, 1, false)
PAIR(f32_2x2, float, int, 2, 2, false)
PAIR(f32_4x4, float, int, 4, 4, false)
PAIR(f32_8x1_wide, float, long, 8, 1, false)
PAIR(f32_4x4_wide, float, long, 4, 4, false)
PAIR(f32_8x4_transposed, float, int, 8, 4, true)
PAIR(f64_4x2, double, int, 4, 2, false)
PAIR(i32_1x1, int, int, 1, 1, false)
PAIR(i32_4x4, int, int, 4, 4, false)
