// Each kernel has a bug when `faulty` is set, and is right without. A report must name the line
// that is marked with the kernel's name.
#include "device.h"

__device__ int table[64];

KERNEL write_past_end(int* out, int* other, int faulty) {
  out[global_x() + faulty] = 1;  // write_past_end
}

KERNEL read_before_start(int* out, int* other, int faulty) {
  out[global_x()] = other[global_x() - faulty];  // read_before_start
}

// The address is a fair one, but of the other buffer.
KERNEL stray_into_neighbour(int* out, int* other, int faulty) {
  out[faulty ? other - out : global_x()] = 1;  // stray_into_neighbour
}

KERNEL null_pointer(int* out, int* other, int faulty) {
  *(faulty ? nullptr : out + global_x()) = 1;  // null_pointer
}

KERNEL global_overrun(int* out, int* other, int faulty) {
  out[global_x()] = table[thread_x() % 64 + faulty];  // global_overrun
}

KERNEL private_overrun(int* out, int* other, int faulty) {
  int own[4] = {};
  own[thread_x() % 4 + faulty] = 1;  // private_overrun
  out[global_x()] = own[other[0]];
}

KERNEL lds_overrun(int* out, int* other, int faulty) {
  __shared__ int first[128], second[128];
  first[thread_x() + faulty] = 1;  // lds_overrun
  second[thread_x()] = 2;
  sync_threads();
  out[global_x()] = first[127] + second[0];
}

KERNEL dynamic_lds_overrun(int* out, int* other, int faulty) {
  extern __shared__ int dynamic[];
  dynamic[thread_x() + faulty] = 1;  // dynamic_lds_overrun
}

KERNEL unwritten_lds(int* out, int* other, int faulty) {
  __shared__ int tile[128];
  if (thread_x() >= faulty) tile[thread_x()] = 1;
  sync_threads();
  out[global_x()] = tile[127 - thread_x()];  // unwritten_lds
}

KERNEL unzeroed_counter(int* out, int* other, int faulty) {
  __shared__ int counter;
  if (!faulty && thread_x() == 0) counter = 0;
  sync_threads();
  out[global_x()] = atomic_add(&counter, 1);  // unzeroed_counter
}

KERNEL read_too_early(int* out, int* other, int faulty) {
  __shared__ int tile[128];
  tile[thread_x()] = thread_x();
  if (!faulty) sync_threads();
  out[global_x()] = tile[127 - thread_x()];  // read_too_early
}

KERNEL write_too_early(int* out, int* other, int faulty) {
  __shared__ int tile[128];
  for (int round = 0; round < 2; ++round) {
    tile[thread_x()] = thread_x() + round;  // write_too_early
    sync_threads();
    out[global_x()] += tile[127 - thread_x()];
    if (!faulty) sync_threads();
  }
}

// Waves may all store the same value.
KERNEL rival_writes(int* out, int* other, int faulty) {
  __shared__ int winner;
  winner = faulty ? thread_x() : 7;  // rival_writes
  sync_threads();
  out[global_x()] = winner;
}

// A flag orders the waves only if it is set with a release.
KERNEL unreleased_flag(int* out, int* other, int faulty) {
  __shared__ int flag, message;
  if (thread_x() == 0) flag = 0;
  sync_threads();
  if (thread_x() == 127) {
    message = 42;
    if (!faulty) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __atomic_store_n(&flag, 1, __ATOMIC_RELAXED);
  } else if (thread_x() == 0) {
    while (!__atomic_load_n(&flag, __ATOMIC_ACQUIRE)) continue;
    out[global_x()] = message;  // unreleased_flag
  }
}

KERNEL barrier_in_branch(int* out, int* other, int faulty) {
  if (thread_x() < 128 - faulty) sync_threads();  // barrier_in_branch
  out[global_x()] = 1;
}

KERNEL barrier_in_uneven_loop(int* out, int* other, int faulty) {
  for (int i = thread_x(); i < 256 + faulty; i += 128) sync_threads();  // barrier_in_uneven_loop
}

// These are errors without the checking mode too.

KERNEL trap(int* out, int* other, int faulty) {
  if (faulty && global_x() == 200) __builtin_trap();  // trap
}

static __device__ int count_down(int n) { return n == 0 ? 0 : count_down(n - 1) + 1; }
KERNEL endless_recursion(int* out, int* other, int faulty) {
  out[global_x()] = count_down(faulty ? -1 : 1000);
}

using Function = int (*)(int);
__device__ Function functions[2] = {count_down};
KERNEL wild_call(int* out, int* other, int faulty) {
  out[global_x()] = functions[faulty](3);  // wild_call
}

KERNEL unreachable(int* out, int* other, int faulty) {
  if (faulty) __builtin_unreachable();  // unreachable
}
