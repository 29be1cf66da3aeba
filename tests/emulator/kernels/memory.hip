#include "device.h"

using Lds = __attribute__((address_space(3))) int;
using Private = __attribute__((address_space(5))) int;

// One flat pointer that may be to any kind of memory.
KERNEL flat_pointers(int* out, int* scratch) {
  __shared__ int tile[64];
  int t = thread_x(), own[3] = {};
  int* choices[3] = {&scratch[t], &tile[t], &own[t % 2]};
  int* chosen = choices[t % 3];
  *chosen = 100 + t;
  int kind = __builtin_amdgcn_is_shared(chosen) + 2 * __builtin_amdgcn_is_private(chosen);
  int direct = kind == 1 ? *(Lds*)chosen : kind == 2 ? *(Private*)chosen : scratch[t];
  int* none = t < 64 ? nullptr : chosen;
  out[t] = direct + 1000 * kind + ((int*)(Lds*)none != nullptr);
}

// An LDS pointer has four bytes, in a struct too.
struct Link {
  Lds* target;
  int weight;
};
static_assert(sizeof(Link) == 8);
KERNEL narrow_pointers(int* out, int* scratch) {
  __shared__ int tile[64];
  __shared__ Link links[64];
  int t = thread_x();
  tile[t] = t;
  links[t] = {(Lds*)&tile[63 - t], t};
  sync_threads();
  Link link = links[(t + 1) % 64];
  out[t] = *link.target * 100 + link.weight;
}

struct Large {
  int values[40];
};
static __device__ int consume(Large copy, int depth) {
  copy.values[depth] += 1000;
  return depth == 0 ? copy.values[0] : consume(copy, depth - 1) + copy.values[0];
}
KERNEL by_value(int* out, int* scratch) {
  Large large;
  for (int i = 0; i < 40; ++i) large.values[i] = thread_x() + i;
  out[thread_x()] = consume(large, 2) + large.values[2];
}

KERNEL sized_at_run_time(int* out, int* scratch) {
  int count = thread_x() + 1, sum = 0;
  volatile int* values = static_cast<int*>(__builtin_alloca(count * sizeof(int)));
  for (int i = 0; i < count; ++i) values[i] = i;
  for (int i = 0; i < count; ++i) sum += values[i];
  out[thread_x()] = sum;
}

extern "C" __device__ unsigned long __ockl_dm_alloc(unsigned long);
extern "C" __device__ void __ockl_dm_dealloc(unsigned long);
KERNEL heap(int* out, int* scratch) {
  auto* block = reinterpret_cast<volatile int*>(__ockl_dm_alloc(8));
  block[1] = thread_x();
  out[thread_x()] = block[1];
  __ockl_dm_dealloc(reinterpret_cast<unsigned long>(block));
}

struct Shape {
  __device__ virtual int area(int side) const { return side * side; }
};
struct Strip : Shape {
  int width = 3;
  __device__ int area(int side) const override { return side * width; }
};
KERNEL virtual_call(int* out, int* scratch) {
  Shape square;
  Strip strip;
  out[thread_x()] = (thread_x() % 2 ? &strip : &square)->area(thread_x());
}

static __device__ int add_all(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  int sum = 0;
  while (count-- > 0) sum += __builtin_va_arg(list, int);
  __builtin_va_end(list);
  return sum;
}
KERNEL variadic_call(int* out, int* scratch) { out[thread_x()] = add_all(3, 10, 20, thread_x()); }

__device__ int numbers[4] = {1, 2, 3, 4};
__constant__ int* chosen_numbers[2] = {&numbers[2], nullptr};
KERNEL pointer_in_initialiser(int* out, int* scratch) {
  int* chosen = chosen_numbers[thread_x() % 2];
  out[thread_x()] = chosen ? *chosen : -1;
}

KERNEL large_private_array(int* out, int* scratch) {
  int values[20000];
  for (int i = 0; i < 20000; ++i) values[i] = i + thread_x();
  sync_threads();
  out[thread_x()] = values[thread_x() * 300];
}

// Every workgroup waits for all the others, which a GPU allows while they all fit on it.
KERNEL grid_barrier(int* out, int* arrived, int groups) {
  if (thread_x() == 0) {
    atomic_add(arrived, 1);
    while (__atomic_load_n(arrived, __ATOMIC_ACQUIRE) < groups) continue;
  }
  sync_threads();
  out[global_x()] = *arrived;
}
