#pragma once

#include <wavejit/code_object.h>

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <variant>
#include <vector>

namespace wavejit::detail {

/// One caller's claim on a compile: the state behind a `CompileFuture`. Thread-safe.
class Ticket {
public:
  using Result = std::variant<std::exception_ptr, CodeObject>;

  /// The first result stands. Returns whether this was it.
  bool settle(Result result);
  [[nodiscard]] bool settled() const { return settled_; }

  bool wait_for(std::chrono::nanoseconds timeout);
  CodeObject get();
  void on_settled(std::function<void()> callback);

private:
  void check_process() const;

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> settled_ = false;
  Result result_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace wavejit::detail
