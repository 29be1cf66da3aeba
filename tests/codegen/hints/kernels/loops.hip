// One kernel for each kind of loop that hints must speed up, or must leave alone.
// All take (out, x, index, n, stride), so that one test can run them all.
#include "../../../data/corpus/clang/device.h"

#define LOOP_OVER(T, name, RESTRICT) \
  KERNEL name(T* RESTRICT out, const T* RESTRICT x, const int* RESTRICT index, int n, int stride)
#define LOOP(T, name) LOOP_OVER(T, name, __restrict)

LOOP(int, gather) {
  int sum = 0;
  for (int i = global_x(); i < n; ++i) sum += x[index[i]];
  out[global_x()] = sum;
}

LOOP(float, grid_stride_sum) {
  float sum = 0;
  for (int i = global_x(); i < n; i += threads_in_grid_x()) sum += x[i];
  out[global_x()] = sum;
}

// HIP's blockDim.x * gridDim.x is unsigned, so this counter may wrap.
LOOP(float, unsigned_stride_sum) {
  float sum = 0;
  for (int i = global_x(); i < n; i += unsigned(stride)) sum += x[i];
  out[global_x()] = sum;
}

LOOP(double, wide_stride_sum) {
  double sum = 0;
  for (unsigned long i = global_x(); i < n; i += stride) sum += x[i];
  out[global_x()] = sum;
}

LOOP(float, strict_dot) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i + global_x()] * x[2 * i + global_x()];
  out[global_x()] = sum;
}

LOOP(float, fast_sum) {
#pragma clang fp reassociate(on)
  float sum = 0;
  for (int i = global_x(); i < n; i += stride) sum += x[i];
  out[global_x()] = sum;
}

LOOP(float, backwards) {
  float sum = 0;
  for (int i = n - global_x(); i > 0; i -= stride) sum = sum * 0.5f + x[i];
  out[global_x()] = sum;
}

LOOP(float, doubling) {
  float sum = 0;
  for (int i = 1 + global_x(); i < n; i *= 2) sum += x[i];
  out[global_x()] = sum;
}

LOOP(float, copy_scaled) {
  for (int i = global_x(); i < n; i += threads_in_grid_x()) out[i] = 3 * x[i];
}

LOOP(float, update_in_place) {
  for (int i = global_x(); i < n; i += threads_in_grid_x()) out[i] += 3 * x[i];
}

// With a stride of 0, each iteration reads what the last one wrote.
LOOP(float, update_any_stride) {
  for (int iteration = 0, i = global_x() * n * 4; iteration < n; ++iteration, i += stride) out[i] += x[iteration];
}

LOOP(float, keep_positive) {
  int kept = 0;
  for (int i = 0; i < n; ++i)
    if (float value = x[i + global_x()]; value > 0) out[global_x() * n + kept++] = value;
}

LOOP(float, arg_max) {
  int best = -1, i = global_x();
  float peak = -1e30f;
  for (; i < n; i += stride)
    if (x[i] > peak) peak = x[best = i];
  out[global_x()] = best * 1000 + i;
}

LOOP(float, nested) {
  float total = 0;
  for (int row = 0; row < stride; ++row) {
    float sum = 0;
    for (int i = global_x() + row; i < n; i += stride) sum += x[i];
    total = total * 0.25f + sum;
  }
  for (int i = global_x(); i < n; i += 3) total -= x[i];
  out[global_x()] = total;
}

LOOP_OVER(float, may_alias, ) {
  for (int i = global_x(); i < n; i += threads_in_grid_x()) out[i] = 3 * x[i];
}

LOOP(float, running_sum) {
  float* row = out + global_x() * (n + 4);
  for (int i = 0; i < n; ++i) row[i + stride] = row[i] * 2 + 1;
}

LOOP(int, loaded_stride) {
  int sum = 0;
  for (int i = global_x(); i < n; i += 1 + index[i]) sum += i;
  out[global_x()] = sum;
}

LOOP(int, chase) {
  int at = global_x();
  for (int i = 0; i < n; ++i) at = index[at];
  out[global_x()] = at;
}

LOOP(int, search) {
  int i = global_x();
  for (; i < n; ++i)
    if (index[i] == stride) break;
  out[global_x()] = i;
}

LOOP(float, with_barrier) {
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    sum += x[i + global_x()];
    sync_threads();
  }
  out[global_x()] = sum;
}

LOOP(int, own_interleave) {
  int sum = 0;
#pragma clang loop interleave_count(2)
  for (int i = global_x(); i < n; ++i) sum += x[index[i]];
  out[global_x()] = sum;
}

LOOP(float, own_no_unroll) {
  float sum = 0;
#pragma nounroll
  for (int i = global_x(); i < n; i += stride) sum += x[i];
  out[global_x()] = sum;
}
