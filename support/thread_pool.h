#pragma once

#include "support/stopwatch.h"

#include <pthread.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace wavejit {

/// Threads with stacks large enough for LLVM, started only when there is work for them.
class ThreadPool {
public:
  /// The higher rank goes first, then the higher cost, then the earlier task.
  struct Priority {
    int rank = 0;
    std::uint64_t cost = 0;
    auto operator<=>(const Priority&) const = default;
  };
  /// It must not throw, or wait for another task.
  using Task = std::function<void()>;

  explicit ThreadPool(unsigned size) : size_(size) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// Finishes every task first, so it must not run on one of the pool's threads.
  ~ThreadPool();

  /// Throws `LimitError` if the system grants no thread at all.
  void submit(Priority priority, Task task);
  /// No thread takes one of these until all are queued, so that they start in order of priority.
  void submit(std::vector<std::pair<Priority, Task>> tasks);
  /// For a task that wants another turn later.
  void submit_after(Clock::duration delay, Priority priority, Task task);
  /// Runs `task` at `time`, once a thread is free, in place of any earlier alarm. Call it from a
  /// task. Unlike a task, an alarm is dropped when the pool is destroyed.
  void set_alarm(Clock::time_point time, Task task);

  /// Runs `work` on a large stack, waits for it and passes on what it throws. The caller's
  /// `StopScope` holds for it.
  void run(Priority priority, const std::function<void()>& work);

  /// Whether this is a thread of any pool.
  static bool on_pool_thread();

private:
  static void* start(void* pool);
  bool add_thread();
  void serve();

  unsigned size_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::multimap<Priority, Task, std::greater<>> ready_;
  std::multimap<Clock::time_point, std::pair<Priority, Task>> delayed_;
  Clock::time_point alarm_time_ = Clock::time_point::max();
  Task alarm_;
  std::vector<pthread_t> threads_;
  std::size_t busy_ = 0;
  bool stopping_ = false;
};

}  // namespace wavejit
