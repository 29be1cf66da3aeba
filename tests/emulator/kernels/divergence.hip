// Cross-lane operations where the lanes of a wave go different ways.
#include "device.h"

using Mask = unsigned long;

INLINE int wave_size() { return __builtin_amdgcn_wavefrontsize(); }
INLINE Mask ballot(bool vote) {
  return WAVE == 64 ? __builtin_amdgcn_ballot_w64(vote) : __builtin_amdgcn_ballot_w32(vote);
}
INLINE Mask active() { return ballot(true); }

KERNEL branches(Mask* inside, Mask* after, const int* x) {
  int t = thread_x();
  if (x[t] % 3 == 0) inside[t] = active();
  else if (x[t] % 3 == 1) inside[t] = ~active();
  after[t] = active();
}

// A lane leaves after x[t] rounds, and takes part only in those that its bits choose.
KERNEL rounds(Mask* seen, Mask* after, const int* x, const int* bits) {
  int t = thread_x();
  for (int i = 0; i < x[t]; ++i) {
    if ((bits[t] >> i & 1) == 0) continue;
    seen[t * 8 + i] = active();
  }
  after[t] = active();
}

KERNEL nested_loops(int* sums, const int* x) {
  int t = thread_x(), sum = 0;
  for (int i = 0; i < x[t] % 4; ++i) {
    for (int j = 0; j < (x[t] + i) % 3; ++j) sum += __builtin_popcountl(active());
    sum += 1000 * __builtin_popcountl(active());
  }
  sums[t] = sum;
}

static __device__ Mask descend(int depth) {
  if (depth == 0) return 0;
  Mask below = descend(depth - 1);
  return below * 67 + __builtin_popcountl(active());
}
KERNEL recursion(Mask* out, const int* x) { out[thread_x()] = descend(x[thread_x()]); }

static __device__ Mask plain() { return active(); }
static __device__ Mask inverted() { return ~active(); }
using Choice = Mask (*)();
__device__ Choice choices[2] = {plain, inverted};
KERNEL indirect(Mask* inside, Mask* after, const int* x) {
  inside[thread_x()] = choices[x[thread_x()] % 2]();
  after[thread_x()] = active();
}

// Serves one distinct value in each round.
KERNEL waterfall(int* round_of, const int* x) {
  int t = thread_x();
  bool done = false;
  for (int round = 0; ballot(!done); ++round) {
    if (!done && __builtin_amdgcn_readfirstlane(x[t]) == x[t]) {
      round_of[t] = round;
      done = true;
    }
  }
}

KERNEL read_inactive(int* by_readlane, int* by_bpermute, const int* x) {
  int t = thread_x(), value = x[t] + 1;
  if (lane() >= 4) return;
  by_readlane[t] = __builtin_amdgcn_readlane(value, 20);
  by_bpermute[t] = shuffle(value, 20);
}

// No barrier: this relies on the lanes of a wave being in lockstep.
KERNEL lockstep_sum(int* sums, const int* x) {
  __shared__ volatile int partial[128];
  int t = thread_x();
  partial[t] = x[t];
  for (int half = wave_size() / 2; half > 0; half /= 2)
    if (lane() < half) partial[t] = partial[t] + partial[t + half];
  sums[t] = partial[t - lane()];
}

extern "C" __device__ int __ockl_wfred_add_i32(int);
extern "C" __device__ int __ockl_wfscan_add_i32(int, bool);
KERNEL library_sums(int* total, int* inclusive, int* exclusive, const int* x) {
  int t = thread_x();
  total[t] = __ockl_wfred_add_i32(x[t]);
  inclusive[t] = __ockl_wfscan_add_i32(x[t], true);
  exclusive[t] = __ockl_wfscan_add_i32(x[t], false);
}
