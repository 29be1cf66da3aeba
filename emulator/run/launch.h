#pragma once

#include "emulator/check/allocations.h"
#include "emulator/check/finding.h"
#include "emulator/check/global_shadow.h"
#include "emulator/run/host.h"
#include "runtime/backend.h"

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit::emulator {

/// About as many workgroups as the largest GPUs keep running at once.
inline constexpr unsigned most_extra_threads = 1024;

/// What a launch needs to know of its kernel, whichever device runs it.
struct KernelFacts {
  const KernelInfo& info;
  const std::vector<Region>& globals;
  const std::vector<std::string>& printf_formats;
  Places places;
  unsigned code_object_version;
  std::uint32_t static_lds_bytes;
  bool polls;  ///< It may wait for another workgroup.
};

/// Runs workgroups on one thread.
class WorkgroupRunner {
public:
  virtual ~WorkgroupRunner() = default;
  /// Runs those with these indices. A fault goes to the launch.
  virtual void run(std::uint64_t first, std::uint64_t end) = 0;
};

class Job;

/// One launch, whose workgroups its threads take in order.
class Launch {
public:
  Launch(Host& host, const KernelFacts& kernel, const backend::Dispatch& dispatch);

  /// Throws `KernelError` for the fault in the lowest workgroup that was seen to have one.
  /// Throws `CancelledError` if this thread's `StopScope` ended it, and `DeviceError` if memory or
  /// threads ran out.
  void run(const std::function<std::unique_ptr<WorkgroupRunner>()>& make_runner);

  /// The module's globals, and the barrier over the grid.
  [[nodiscard]] std::vector<Region> shared_memory() const;
  [[nodiscard]] std::array<std::uint32_t, 3> workgroup_id(std::uint64_t index) const;
  /// Fails with a `KernelError` that says where the finding showed.
  void fail(std::uint64_t workgroup, const Finding& finding);
  void fail(std::uint64_t workgroup, std::exception_ptr error);
  [[nodiscard]] bool failed() const {
    return first_failed_.load(std::memory_order_relaxed) != none;
  }
  [[nodiscard]] bool failed_before(std::uint64_t workgroup) const {
    return first_failed_.load(std::memory_order_relaxed) < workgroup;
  }
  /// Every runner must ask this at least every few milliseconds, and give its workgroups up if the
  /// answer is yes: the time limit has passed, the caller has asked to stop, or an earlier
  /// workgroup has failed. The launch's error then tells where this one was. It costs a look at the
  /// clock, and may call the caller's code, so it needs a real stack.
  bool must_stop(std::uint64_t workgroup, std::uint32_t item = Finding::no_item,
                 std::uint32_t place = 0);
  /// A workgroup has long been waiting for memory to change. If it waits for one that has no thread
  /// yet, as a GPU would let it, that one gets a thread of its own.
  void stalled();

  Host& host;
  const KernelFacts& kernel;
  const backend::Dispatch& dispatch;
  const std::uint64_t id;
  mutable backend::GridBarrier grid_barrier;
  /// Set if races are looked for. Workgroups then take turns, and change over only in `stalled`.
  const std::unique_ptr<GlobalShadow> shadow;

private:
  static constexpr std::uint64_t none = ~std::uint64_t{0};

  void work(const std::function<std::unique_ptr<WorkgroupRunner>()>& make_runner) noexcept;
  void ask_caller() noexcept;
  [[nodiscard]] KernelError error_of(std::uint64_t workgroup, const Finding& finding) const;
  void fail_for_lack_of(std::string_view resource) noexcept;

  std::uint64_t workgroups_;
  std::uint64_t batch_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Job* job_ = nullptr;
  std::atomic<bool> cancelled_{false};
  std::atomic<std::uint64_t> first_failed_{none};
  alignas(64) std::atomic<std::uint64_t> next_{0};

  std::mutex turn_;

  alignas(64) std::mutex mutex_;
  std::exception_ptr error_;
  std::string_view lacking_;  // put into words once the workgroups have given their memory back
  std::uint64_t next_at_stall_ = 0;
  std::chrono::steady_clock::time_point stalled_since_;
  unsigned extra_threads_ = 0;
};

}  // namespace wavejit::emulator
