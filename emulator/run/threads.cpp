#include "emulator/run/threads.h"

#include "support/cores.h"
#include "support/per_process.h"
#include "support/stop.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <sys/mman.h>

#include <deque>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace wavejit::emulator {

struct Pool {
  /// Never destroyed, since its threads are never joined.
  static Pool& get() {
    static auto& pools = *new PerProcess<Pool>;
    return pools.get();
  }

  void serve() {
    constexpr std::chrono::seconds idle_life{5};
    std::unique_lock lock(mutex);
    while (wanted.wait_for(lock, idle_life, [&] { return !requests.empty(); })) {
      Job& job = *requests.front();
      requests.pop_front();
      --idle;
      ++job.helping_;
      lock.unlock();
      job.work_();
      lock.lock();
      ++idle;
      if (--job.helping_ == 0) job.done_.notify_one();
    }
    --idle;
  }

  const std::size_t most_arenas = usable_cores();
  std::mutex mutex;
  std::condition_variable wanted;
  std::deque<Job*> requests;
  std::size_t idle = 0;
  std::vector<std::span<std::byte>> arenas;
};

Job::Job(std::function<void()> work) : pool_(Pool::get()), work_(std::move(work)) {}

bool Job::add_helpers(unsigned count) noexcept {
  try {
    const std::scoped_lock lock(pool_.mutex);
    for (; count > 0; --count) {
      if (pool_.idle <= pool_.requests.size()) {
        std::thread(&Pool::serve, &pool_).detach();
        ++pool_.idle;
      }
      pool_.requests.push_back(this);
      pool_.wanted.notify_one();
    }
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void Job::run(const std::function<void()>& while_waiting) {
  work_();
  std::unique_lock lock(pool_.mutex);
  std::erase(pool_.requests, this);
  while (!done_.wait_for(lock, stop_poll_interval, [&] { return helping_ == 0; })) {
    lock.unlock();
    while_waiting();
    lock.lock();
  }
  std::erase(pool_.requests, this);  // a helper may have asked for more
}

Arena::Arena(std::size_t size) : size_(size) {
  Pool& pool = Pool::get();
  std::span<std::byte> spare;
  if (const std::scoped_lock lock(pool.mutex); !pool.arenas.empty()) {
    spare = pool.arenas.back();
    pool.arenas.pop_back();
  }
  if (spare.size() >= size) {
    data_ = spare.data();
    size_ = spare.size();
    return;
  }
  if (!spare.empty()) munmap(spare.data(), spare.size());
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED)
    throw DeviceError(
        formatted("the device is out of memory: it could not map {} bytes for a workgroup", size));
  madvise(mapped, size, MADV_NOHUGEPAGE);  // most of it stays untouched
  data_ = static_cast<std::byte*>(mapped);
}

Arena::~Arena() {
  Pool& pool = Pool::get();
  const std::scoped_lock lock(pool.mutex);
  if (pool.arenas.size() < pool.most_arenas)
    pool.arenas.emplace_back(data_, size_);
  else
    munmap(data_, size_);
}

}  // namespace wavejit::emulator
