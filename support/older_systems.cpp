// Debian's archives ask for these, which the C and C++ libraries of RHEL 8 and 9 and of
// Ubuntu 22.04 lack. The linker takes them from here first.
#include <features.h>
#include <pthread.h>
#include <sys/random.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>

namespace wavejit::older_systems {

/// LLVM only makes names of it.
std::uint32_t random_word() asm("arc4random");
std::uint32_t random_word() {
  std::uint32_t word = 0;
  if (getrandom(&word, sizeof word, GRND_NONBLOCK) > 0) return word;
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

/// libstdc++ 12 gave it a new version.
void wait(std::condition_variable&, std::unique_lock<std::mutex>&) asm(
    "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE");
void wait(std::condition_variable& condition, std::unique_lock<std::mutex>& lock) {
  pthread_cond_wait(condition.native_handle(), lock.mutex()->native_handle());
}

#if !__GLIBC_PREREQ(2, 33)
/// Zero makes `std::shared_ptr` count atomically.
char is_single_threaded asm("__libc_single_threaded") = 0;

/// Only LLVM's timers read it.
std::array<std::size_t, 10> heap_statistics() asm("mallinfo2");
std::array<std::size_t, 10> heap_statistics() { return {}; }
#endif

}  // namespace wavejit::older_systems
