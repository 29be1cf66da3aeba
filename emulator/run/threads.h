// The threads that run workgroups, and their memory. Both belong to the process, are made when
// first needed, and are made anew in a forked child.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>

namespace wavejit::emulator {

struct Pool;

/// A function that several threads run at once.
class Job {
public:
  /// `work` must not throw.
  explicit Job(std::function<void()> work);

  /// Runs it on this thread, and on as many helpers as come before that has finished. While it
  /// then waits for them, it calls `while_waiting` now and then, which must not throw.
  void run(const std::function<void()>& while_waiting);
  /// Before `run`, or from within the work. False if a thread could not be started.
  bool add_helpers(unsigned count) noexcept;

private:
  friend struct Pool;
  Pool& pool_;
  std::function<void()> work_;
  unsigned helping_ = 0;
  std::condition_variable done_;
};

/// Address space that gets memory only where it is touched. It is reused, with its contents.
class Arena {
public:
  /// Throws `DeviceError`.
  explicit Arena(std::size_t size);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  [[nodiscard]] std::byte* data() const { return data_; }

private:
  std::byte* data_ = nullptr;
  std::size_t size_;
};

}  // namespace wavejit::emulator
