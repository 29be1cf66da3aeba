// Runs workgroups on one thread. Kernel code always runs on a fiber, so that a fault can leave it
// without unwinding: one fiber for a kernel that is a loop, else one for each lane.
#pragma once

#include "emulator/check/checker.h"
#include "emulator/lanes/exchange.h"
#include "emulator/lanes/executable.h"
#include "emulator/run/barriers.h"
#include "emulator/run/launch.h"
#include "emulator/run/printer.h"
#include "emulator/run/threads.h"

#include <boost/context/detail/fcontext.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wavejit::emulator {

/// What a fiber gets when it resumes: the context of the one that stopped, and where to save it.
using Transfer = boost::context::detail::transfer_t;

class Workgroup final : public WorkgroupRunner {
public:
  Workgroup(Launch& launch, const Executable& kernel);

  void run(std::uint64_t first, std::uint64_t end) override;

  /// The one whose kernel this thread is running.
  static Workgroup& current();

  // What generated code asks for.
  /// Ends in the switch to another lane. That makes the switch back return straight to the kernel,
  /// with no return on the way for the processor to mispredict.
  Transfer meet(std::uint32_t site, std::uint64_t value, std::array<std::uint32_t, 3> more);
  void enter(std::uint32_t call);
  void leave();
  [[noreturn]] void fault(std::optional<std::uint32_t> item, Fault kind, std::uint32_t place);
  void check(const CheckedAccess& access);
  /// Asks the launch whether to go on.
  void pause(std::uint32_t item, std::uint32_t place);
  /// Makes a private variable known to accesses whose origin is not. Returns how many were known.
  std::uint64_t declare_private(std::uintptr_t start, std::uint64_t size);
  void forget_private(std::uint64_t kept);
  void release_fence(std::uint32_t item);
  void* allocate(std::uint64_t size);
  void release(std::uint32_t item, void* data);

private:
  struct Fiber {
    boost::context::detail::fcontext_t context = nullptr;
    std::byte* stack = nullptr;
  };
  struct Lane : Fiber {
    std::vector<std::uint32_t> calls;  // the numbers of the calls that it is within
    std::vector<Region> variables;
  };
  /// The masks have a bit for each lane.
  struct Wave {
    std::uint64_t all = 0;
    std::uint64_t live = 0;
    std::uint64_t ready = 0;  // have yet to run on from the site that was last released
    std::uint32_t mode = 0;
    unsigned calls = 0;  // of all its lanes together
  };

  static void start_fiber(Transfer from);
  Transfer jump_to(Fiber& next);
  void switch_to(Fiber& next);
  void select(std::uint64_t index);
  void run_loops();
  void finish_workgroup();
  void start_lanes();
  /// The host's, once every lane has ended.
  Fiber& next_fiber();
  bool find_ready_wave();
  [[nodiscard]] std::uint64_t lowest_lanes(const Wave& wave) const;
  bool release_site(Wave& wave);
  void use_barrier(Wave& wave, const Site& site);
  void end_lanes(Wave& wave, std::uint64_t lanes);
  void poll(const Site& site);
  void multiply(const Site& site);
  void pause_to_print();
  Lane& running_lane() { return lanes_[item_]; }
  /// An exception cannot leave a fiber, so `run` throws it anew.
  template <class Action>
  void guarded(const Action& action) {
    try {
      action();
      return;
    } catch (const std::exception&) {
      error_ = std::current_exception();
    }
    abandon();
  }

  /// The first lane of those that were released.
  [[nodiscard]] std::uint32_t leading_item() const;
  [[nodiscard]] CheckedMemory checked_memory() const;
  std::optional<Finding> judge(const CheckedAccess& access);
  std::optional<Finding> judge_private(const CheckedAccess& access);
  void require_written_lds();
  /// Records the finding, and takes its text. `abandon` must follow, from a frame that owns
  /// nothing.
  void report(Finding&& finding);
  [[noreturn]] void abandon();

  Launch& launch_;
  const Executable& kernel_;
  const Site* const sites_;
  const unsigned wave_size_;
  const std::uint32_t items_;
  const std::uint32_t stack_bytes_;
  Arena arena_;
  Printer printer_;
  Group& group_;
  std::unique_ptr<Checker> checker_;
  std::unique_ptr<Bounds> bounds_;  // in its place, once an access has failed its inline test

  std::vector<Lane> lanes_;
  std::vector<std::uint32_t> waiting_at_;  // a site for each lane
  std::vector<LaneValues> values_;
  std::vector<std::uint32_t> kept_;
  std::vector<Wave> waves_;
  Barriers barriers_;
  Fiber host_;
  Fiber* running_ = &host_;
  Fiber* paused_ = nullptr;
  std::uint32_t paused_item_ = Finding::no_item;
  std::uint32_t paused_place_ = 0;
  unsigned wave_ = 0;
  unsigned item_ = 0;
  std::uint64_t polls_ = 0;
  std::uint64_t index_ = 0;
  std::uint64_t end_ = 0;
  bool abandoned_ = false;
  std::optional<Finding> finding_;
  std::exception_ptr error_;
};

}  // namespace wavejit::emulator
