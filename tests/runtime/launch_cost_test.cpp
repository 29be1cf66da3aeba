// Counts the allocations and locks of wavejit's own code, by standing in front of the C library.

#include "tests/runtime/fixture.h"

#include <pthread.h>

namespace {

struct Cost {
  int allocations = 0;
  int locks = 0;
};

thread_local Cost cost;
thread_local int runtime_depth = 0;  // what a recording runtime does is not counted

void count(int& counter) { counter += runtime_depth == 0 ? 1 : 0; }

template <class Lock>
int counted_lock(const char* name, Lock* lock) {
  count(cost.locks);
  return reinterpret_cast<int (*)(Lock*)>(dlsym(RTLD_NEXT, name))(lock);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept {
  count(cost.allocations);
  return __libc_malloc(size);
}
void* calloc(std::size_t items, std::size_t size) noexcept {
  count(cost.allocations);
  return __libc_calloc(items, size);
}
void* realloc(void* data, std::size_t size) noexcept {
  count(cost.allocations);
  return __libc_realloc(data, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  count(cost.allocations);
  return __libc_memalign(alignment, size);
}
int pthread_mutex_lock(pthread_mutex_t* lock) noexcept { return counted_lock(__func__, lock); }
int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept { return counted_lock(__func__, lock); }
int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept { return counted_lock(__func__, lock); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace wavejit::test {
namespace {

class LaunchCost : public testing::TestWithParam<const char*> {
protected:
  LaunchCost() {
    gpu->on_call = [](int change) { runtime_depth += change; };
  }

  template <class Work>
  void expect_free(Work work) {
    work();  // the loader allocates a library's thread-local data on first use
    const auto live = gpu->live;
    const std::size_t launched = gpu->launches.size();
    cost = {};
    for (int i = 0; i < 1000; ++i) work();
    const Cost spent = cost;
    EXPECT_EQ(spent.allocations, 0);
    EXPECT_EQ(spent.locks, 0);
    EXPECT_EQ(gpu->live, live);
    EXPECT_EQ(gpu->launches.size(), launched + 1000);
  }

  Recording gpu{GetParam()};
  Jit jit = gpu.jit(1);
  Module module = jit.load(kernels_ir());
  Kernel mix = module.kernel("mix");
  Buffer out = jit.device().allocate(8);
  Stream stream = jit.device().create_stream();
  PreparedLaunch prepared = mix.prepare({}, char{1}, out, short{2}, Pair{}, 3.0F, 4L);
};

TEST_P(LaunchCost, TheCountersSeeIntoTheLibrary) {
  cost = {};
  static_cast<void>(module.kernel("saxpy"));
  const Cost spent = cost;
  EXPECT_GT(spent.allocations, 0);
  EXPECT_GT(spent.locks, 0);
}

TEST_P(LaunchCost, APreparedLaunchAllocatesNothingAndTakesNoLock) {
  expect_free([&] { prepared.launch(); });
  expect_free([&] { prepared.launch(stream); });
}

TEST_P(LaunchCost, NorDoesChangingItsArguments) {
  expect_free([&] {
    prepared.set_argument(1, out);
    prepared.set_argument(4, Argument::number(0.5));
    prepared.launch();
  });
}

TEST_P(LaunchCost, NorDoesAPlainLaunch) {
  expect_free([&] { mix.launch({.stream = stream}, char{1}, out, short{2}, Pair{}, 3.0F, 4L); });
}

INSTANTIATE_TEST_SUITE_P(Gpus, LaunchCost, testing::Values(RECORDING_HIP, RECORDING_HSA),
                         [](const auto& subject) { return subject.index == 0 ? "Hip" : "Hsa"; });

}  // namespace
}  // namespace wavejit::test
