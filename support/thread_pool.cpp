#include "support/thread_pool.h"

#include "support/memory_use.h"
#include "support/stop.h"

#include <wavejit/error.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <csignal>
#include <memory>
#include <utility>

namespace wavejit {
namespace {

thread_local const ThreadPool* current_pool = nullptr;

/// Lets a host's own SIGSEGV handler run even if this thread overflows its stack.
class SignalStack {
public:
  SignalStack() {
    const stack_t stack{.ss_sp = memory_.data(), .ss_flags = 0, .ss_size = size};
    sigaltstack(&stack, &previous_);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() { sigaltstack(&previous_, nullptr); }

private:
  static constexpr std::size_t size = 1U << 16U;
  std::array<char, size> memory_;  // at the top of the stack, far from where it overflows
  stack_t previous_{};
};

/// Work for which a caller waits, and that stops when the caller does.
class WaitedCall {
public:
  void perform(const std::function<void()>& work) {
    if (claimed_.exchange(true)) return;
    try {
      const StopScope scope([this] { return stopped_.load(); });
      work();
    } catch (...) {
      failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    done_ = true;
    changed_.notify_one();
  }

  void wait() {
    while (!is_done_soon()) {
      stopped_ = should_stop();
      if (stopped_ && !claimed_.exchange(true)) throw_if_stopped();
    }
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

private:
  bool is_done_soon() {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, stop_poll_interval, [this] { return done_; });
  }

  std::atomic<bool> claimed_ = false;  // by a thread of the pool, or by a caller who has left
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool done_ = false;
  std::exception_ptr failure_;
};

/// All signals but those of a fault, which only the thread at fault can take.
sigset_t signals_for_the_host() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, SIGPROF})
    sigdelset(&signals, own);
  return signals;
}

}  // namespace

ThreadPool::~ThreadPool() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
  // A task that is still running may add a thread.
  for (std::size_t i = 0; i < threads_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    const pthread_t thread = threads_[i];
    lock.unlock();
    pthread_join(thread, nullptr);
    lock.lock();
  }
}

bool ThreadPool::on_pool_thread() { return current_pool != nullptr; }

void ThreadPool::submit(Priority priority, Task task) {
  std::vector<std::pair<Priority, Task>> tasks;
  tasks.emplace_back(priority, std::move(task));
  submit(std::move(tasks));
}

void ThreadPool::submit(std::vector<std::pair<Priority, Task>> tasks) {
  const std::scoped_lock lock(mutex_);
  // A task's own thread is about to be free, and its caches are warm.
  const std::size_t own = current_pool == this && !tasks.empty() ? 1 : 0;
  const std::size_t wanted = busy_ + ready_.size() + tasks.size() - own;
  while (threads_.size() < std::min<std::size_t>(wanted, size_) && add_thread()) {
  }
  if (threads_.empty() && !tasks.empty())
    throw LimitError("cannot start a thread: this process is at its limit of threads or memory");
  for (auto& [priority, task] : tasks) ready_.emplace(priority, std::move(task));
  for (std::size_t i = own; i < std::min(ready_.size(), threads_.size() + own); ++i)
    wake_.notify_one();
}

void ThreadPool::submit_after(Clock::duration delay, Priority priority, Task task) {
  const std::scoped_lock lock(mutex_);
  delayed_.emplace(Clock::now() + delay, std::pair(priority, std::move(task)));
  wake_.notify_one();
}

void ThreadPool::set_alarm(Clock::time_point time, Task task) {
  const std::scoped_lock lock(mutex_);
  if (time < alarm_time_) wake_.notify_one();
  alarm_time_ = time;
  alarm_ = std::move(task);
}

void ThreadPool::run(Priority priority, const std::function<void()>& work) {
  if (on_pool_thread()) {
    work();
    return;
  }
  const auto call = std::make_shared<WaitedCall>();
  submit(priority, [call, &work] { call->perform(work); });
  call->wait();
}

bool ThreadPool::add_thread() {
  // Under `ulimit -v`, a thread's stack and its arena of `malloc` must leave room for the work.
  constexpr std::uint64_t room_per_thread = std::uint64_t{384} << 20U;
  const std::uint64_t room = free_address_space();
  if (!threads_.empty() && room < (threads_.size() + 2) * room_per_thread) return false;
  threads_.reserve(threads_.size() + 1);

  const sigset_t blocked = signals_for_the_host();
  sigset_t previous;
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t thread{};
  bool started = false;
  // Only the pages that get used cost memory. The smaller size is for a tight `ulimit -v`.
  for (const std::size_t mebibytes : {256, 16}) {
    if (mebibytes << 20U > room / 4) continue;
    pthread_attr_setstacksize(&attributes, mebibytes << 20U);
    started = started || pthread_create(&thread, &attributes, start, this) == 0;
  }
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (started) threads_.push_back(thread);
  return started;
}

void* ThreadPool::start(void* pool) {
  pthread_setname_np(pthread_self(), "wavejit");
  // LLVM folds constants with the host's arithmetic, whose modes the host may have changed.
  std::fesetenv(FE_DFL_ENV);
  const SignalStack stack;
  static_cast<ThreadPool*>(pool)->serve();
  return nullptr;
}

void ThreadPool::serve() {
  current_pool = this;
  std::unique_lock lock(mutex_);
  while (true) {
    while (!delayed_.empty() && delayed_.begin()->first <= Clock::now())
      ready_.insert(std::move(delayed_.extract(delayed_.begin()).mapped()));
    if (const bool rings = alarm_ && alarm_time_ <= Clock::now(); rings || !ready_.empty()) {
      Task task = rings ? std::exchange(alarm_, nullptr)
                        : std::move(ready_.extract(ready_.begin()).mapped());
      if (rings) alarm_time_ = Clock::time_point::max();
      ++busy_;
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      --busy_;
    } else if (!delayed_.empty()) {
      const Clock::time_point next = delayed_.begin()->first;
      wake_.wait_until(lock, next);
    } else if (stopping_ && busy_ == 0) {
      wake_.notify_all();
      return;
    } else if (alarm_) {
      const Clock::time_point next = alarm_time_;
      wake_.wait_until(lock, next);
    } else {
      wake_.wait(lock);
    }
  }
}

}  // namespace wavejit
