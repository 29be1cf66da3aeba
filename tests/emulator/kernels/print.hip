#include "device.h"

extern "C" __device__ int printf(const char*, ...);

KERNEL greet(const char* name) {
  if (thread_x() % 50 == 0)
    printf("%d.%03d %s %5.2f %c %lx %-4hhd|%*u 100%%\n", group_x(), thread_x(), name,
           thread_x() / 8.0, 'a' + group_x(), 1UL << 40, -3, 4, 17U);
}

KERNEL insist(const char* name) {
  if (global_x() == 70) {
    printf("Assertion `%s' failed.\n", name);
    __builtin_trap();
  }
  sync_threads();
}
