#include "jit/isolation/worker_pool.h"

#include "jit/isolation/children.h"
#include "support/per_process.h"

#include <wavejit/error.h>

#include <pthread.h>

#include <algorithm>
#include <thread>

namespace wavejit::isolation {
namespace {

constexpr std::chrono::seconds longest_idle{2};

struct Pools {
  std::mutex mutex;
  std::set<WorkerPool*> all;
};

Pools& pools() {
  static auto* const instance = new PerProcess<Pools>;  // used after static objects have gone
  return instance->get();
}

void before_fork() {
  const std::scoped_lock lock(pools().mutex);
  for (WorkerPool* pool : pools().all) pool->end_idle_workers();
}

[[gnu::constructor]] void watch_forks() {
  pools();
  pthread_atfork(before_fork, nullptr, nullptr);
}

/// For the compilers that the host never destroys.
[[gnu::destructor]] void at_exit() {
  const std::scoped_lock lock(pools().mutex);
  for (WorkerPool* pool : pools().all) pool->close();
}

}  // namespace

WorkerPool::Loan::Loan(WorkerPool& pool, const std::vector<std::string>& llvm_options)
    : pool_(pool), worker_(pool.take(llvm_options)) {}

WorkerPool::Loan::~Loan() { pool_.give_back(std::move(worker_), keep_); }

WorkerPool::WorkerPool(const IsolationSettings& settings, ThreadPool& threads)
    : settings_(settings), threads_(threads) {
  // Giving a worker back must not allocate.
  idle_.reserve(std::max(8U, 2 * std::thread::hardware_concurrency()));
  const std::scoped_lock lock(pools().mutex);
  pools().all.insert(this);
}

WorkerPool::~WorkerPool() {
  end_idle_workers();
  const std::scoped_lock lock(pools().mutex);
  pools().all.erase(this);
}

std::shared_ptr<void> WorkerPool::hold() {
  const auto release = [](WorkerPool* pool) {
    std::unique_lock lock(pool->mutex_);
    if (--pool->holds_ > 0 || pool->is_forked_ != true) return;
    lock.unlock();
    pool->end_idle_workers();
  };
  {
    const std::scoped_lock lock(mutex_);
    ++holds_;
  }
  return {this, release};
}

/// LLVM's options cannot be taken back, so a worker keeps those of its first compile for life.
std::unique_ptr<WorkerProcess> WorkerPool::take(const std::vector<std::string>& llvm_options) {
  std::unique_ptr<WorkerProcess> worker;
  std::unique_lock lock(mutex_);
  if (!is_forked_) is_forked_ = is_forked_process();
  for (auto idle = idle_.end(); !worker && idle != idle_.begin();) {
    if ((*--idle)->llvm_options != llvm_options) continue;
    worker = std::move(*idle);
    idle = idle_.erase(idle);
  }
  if (!worker && !closed_) {
    lock.unlock();
    worker = std::make_unique<WorkerProcess>(settings_);
    worker->llvm_options = llvm_options;
    lock.lock();
  }
  if (closed_) throw CancelledError("the process is exiting");
  busy_.insert(worker->id());
  return worker;
}

/// One that has grown, by a large compile or by what fatal errors leak, is replaced. That also
/// keeps the next compile from being blamed for this one's memory.
void WorkerPool::give_back(std::unique_ptr<WorkerProcess> worker, bool keep) {
  constexpr std::uint64_t most_kept = std::uint64_t{128} << 20U;
  keep = keep && worker->resident_bytes() <= std::min(most_kept, settings_.memory_limit / 2);
  const std::scoped_lock lock(mutex_);
  busy_.erase(worker->id());
  if (!keep || closed_) return;
  worker->idle_since = Clock::now();
  if (idle_.size() < idle_.capacity()) {
    idle_.push_back(std::move(worker));
  } else {
    std::ranges::rotate(idle_, idle_.begin() + 1);
    std::swap(idle_.back(), worker);
  }
  watch_oldest();
}

void WorkerPool::watch_oldest() {
  if (idle_.empty()) return;
  threads_.set_alarm(idle_.front()->idle_since + longest_idle, [this] {
    end_idle_workers(longest_idle);
    const std::scoped_lock lock(mutex_);
    watch_oldest();
  });
}

void WorkerPool::end_idle_workers(Clock::duration idle_for) {
  const std::scoped_lock ending(ending_);
  const Clock::time_point latest = Clock::now() - idle_for;
  std::vector<std::unique_ptr<WorkerProcess>> ended;
  const std::scoped_lock lock(mutex_);
  const auto kept =
      std::ranges::find_if(idle_, [&](const auto& worker) { return worker->idle_since > latest; });
  ended.assign(std::move_iterator(idle_.begin()), std::move_iterator(kept));
  idle_.erase(idle_.begin(), kept);
  for (const auto& worker : ended) worker->dismiss();
}

void WorkerPool::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  for (const pid_t worker : busy_) end_child(worker);
  lock.unlock();
  end_idle_workers();
}

bool WorkerPool::is_closed() const {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

}  // namespace wavejit::isolation
