#pragma once

#include "jit/isolation/worker_process.h"
#include "support/thread_pool.h"

#include <memory>
#include <mutex>
#include <set>
#include <vector>

namespace wavejit::isolation {

/// One compiler's worker processes. It lends them out, and decides how long an idle one lives.
///
/// A host that waits for any child would wait for an idle worker too, and one that is still there
/// when the host ends is an orphan. So idle workers end after a short while, before a fork, and at
/// exit. A forked process usually ends with `_exit`, which gives no notice, so it keeps workers
/// only while it has work. Thread-safe.
class WorkerPool {
public:
  /// Gives the worker back if `keep` was called on it, and else ends it.
  class Loan {
  public:
    Loan(WorkerPool& pool, const std::vector<std::string>& llvm_options);
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan();

    WorkerProcess& worker() { return *worker_; }
    void keep() { keep_ = true; }

  private:
    WorkerPool& pool_;
    std::unique_ptr<WorkerProcess> worker_;
    bool keep_ = false;
  };

  /// `threads` ends idle workers, and must be destroyed first.
  WorkerPool(const IsolationSettings& settings, ThreadPool& threads);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  /// Says that a caller has work, until the result is dropped. Drop it before that caller is woken.
  [[nodiscard]] std::shared_ptr<void> hold();

  void end_idle_workers(Clock::duration idle_for = {});
  /// Ends the busy ones too, and lends out no more.
  void close();
  [[nodiscard]] bool is_closed() const;

private:
  std::unique_ptr<WorkerProcess> take(const std::vector<std::string>& llvm_options);
  void give_back(std::unique_ptr<WorkerProcess> worker, bool keep);
  void watch_oldest();

  const IsolationSettings& settings_;
  ThreadPool& threads_;
  mutable std::mutex mutex_;
  std::mutex ending_;  // held until the workers that are being ended have been reaped
  std::vector<std::unique_ptr<WorkerProcess>> idle_;  // the longest idle first
  std::set<pid_t> busy_;
  unsigned holds_ = 0;
  std::optional<bool> is_forked_;  // unset until there is a worker
  bool closed_ = false;
};

}  // namespace wavejit::isolation
