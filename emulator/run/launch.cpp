#include "emulator/run/launch.h"

#include "emulator/run/threads.h"
#include "support/stop.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <cfenv>
#include <thread>

namespace wavejit::emulator {
namespace {

constexpr std::chrono::milliseconds patience{2};
/// How long workgroups may wait for one that cannot get a thread.
constexpr std::chrono::seconds last_patience{2};

/// The caller may have changed its rounding, or be flushing denormals.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

private:
  std::fenv_t saved_{};
};

}  // namespace

Launch::Launch(Host& host, const KernelFacts& kernel, const backend::Dispatch& dispatch)
    : host(host), kernel(kernel), dispatch(dispatch), id(host.launches++),
      shadow(host.races ? std::make_unique<GlobalShadow>() : nullptr) {
  const auto [x, y, z] = dispatch.grid;
  if (__builtin_mul_overflow(std::uint64_t{x} * y, z, &workgroups_) || workgroups_ > INT64_MAX)
    throw LaunchError(formatted("kernel {}: an emulated device cannot run 2^63 workgroups or more",
                                in_quotes(kernel.info.name)),
                      kernel.info.name);
  grid_barrier.workgroups = workgroups_;
  batch_ = std::max<std::uint64_t>(workgroups_ / host.threads / 64, 1);
}

void Launch::run(const std::function<std::unique_ptr<WorkgroupRunner>()>& make_runner) {
  Job job([&] { work(make_runner); });
  job_ = &job;
  std::uint64_t threads = std::min<std::uint64_t>(shadow ? 1 : host.threads, workgroups_);
  const bool needs_all = dispatch.cooperative && kernel.polls;
  if (needs_all) threads = workgroups_;
  if (!job.add_helpers(threads - 1) && needs_all) fail_for_lack_of("threads");
  job.run([&] { ask_caller(); });
  if (!lacking_.empty())
    throw DeviceError(
        formatted("kernel {}: the device ran out of {}", in_quotes(kernel.info.name), lacking_),
        kernel.info.name);
  if (error_) std::rethrow_exception(error_);
}

void Launch::work(const std::function<std::unique_ptr<WorkgroupRunner>()>& make_runner) noexcept {
  // Workgroups that may wait for each other must not queue behind one another on a thread.
  const std::uint64_t batch = kernel.polls ? 1 : batch_;
  std::uint64_t first = next_.fetch_add(batch);
  if (first >= workgroups_) return;
  try {
    const DefaultFloatEnvironment environment;
    const auto turn = shadow ? std::unique_lock(turn_) : std::unique_lock<std::mutex>();
    const std::unique_ptr<WorkgroupRunner> runner = make_runner();
    for (; first < workgroups_ && !failed_before(first); first = next_.fetch_add(batch))
      runner->run(first, std::min(first + batch, workgroups_));
  } catch (const std::bad_alloc&) {
    fail_for_lack_of("memory");
  } catch (...) {
    fail(first, std::current_exception());
  }
}

std::vector<Region> Launch::shared_memory() const {
  std::vector<Region> regions = kernel.globals;
  regions.push_back(region_of(&grid_barrier, sizeof grid_barrier, "the grid's barrier"));
  return regions;
}

std::array<std::uint32_t, 3> Launch::workgroup_id(std::uint64_t index) const {
  const auto [columns, rows, layers] = dispatch.grid;
  return {static_cast<std::uint32_t>(index % columns),
          static_cast<std::uint32_t>(index / columns % rows),
          static_cast<std::uint32_t>(index / columns / rows)};
}

KernelError Launch::error_of(std::uint64_t workgroup, const Finding& finding) const {
  KernelError::Details details{.finding = finding.kind,
                               .workgroup = workgroup_id(workgroup),
                               .source = kernel.places(finding.place)};
  const auto [x, y, z] = *details.workgroup;
  std::string text =
      formatted("kernel {}, workgroup ({}, {}, {})", in_quotes(kernel.info.name), x, y, z);
  if (const std::uint32_t item = finding.item; item != Finding::no_item) {
    const auto [width, height, depth] = dispatch.block;
    const unsigned wave_size = kernel.info.wave_size;
    const KernelError::Index index{item % width, item / width % height, item / width / height};
    details.work_item = index;
    text += formatted(", wave {}, lane {}, work-item ({}, {}, {})", item / wave_size,
                      item % wave_size, index[0], index[1], index[2]);
  }
  if (!details.source.empty()) text += ", at " + details.source;
  return {text + ": " + finding.text, kernel.info.name, details};
}

void Launch::fail(std::uint64_t workgroup, const Finding& finding) {
  fail(workgroup, std::make_exception_ptr(error_of(workgroup, finding)));
}

void Launch::fail_for_lack_of(std::string_view resource) noexcept {
  const std::scoped_lock lock(mutex_);
  if (error_) return;
  first_failed_ = 0;
  lacking_ = resource;
}

/// Only the thread that launched is within the caller's `StopScope`.
void Launch::ask_caller() noexcept {
  try {
    if (should_stop()) cancelled_ = true;
  } catch (...) {
    fail(0, std::current_exception());
  }
}

bool Launch::must_stop(std::uint64_t workgroup, std::uint32_t item, std::uint32_t place) {
  ask_caller();
  if (cancelled_) {
    const KernelError where =
        error_of(workgroup, {FindingKind::none, item, place, "it was stopped"});
    fail(workgroup, std::make_exception_ptr(CancelledError(where.what(), where.kernel())));
  } else if (const auto limit = dispatch.time_limit;
             limit &&
             std::chrono::duration<double>(std::chrono::steady_clock::now() - started_) >= *limit) {
    fail(workgroup, {FindingKind::time_limit, item, place,
                     formatted("it was still running at its time limit of {} s",
                               std::chrono::duration<double>(*limit).count())});
  }
  return failed_before(workgroup + 1);
}

void Launch::fail(std::uint64_t workgroup, std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  if (workgroup >= first_failed_) return;
  first_failed_ = workgroup;
  error_ = std::move(error);
}

void Launch::stalled() {
  if (shadow) {
    turn_.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(20));  // or it would take the turn back
    turn_.lock();
  }
  std::this_thread::yield();
  std::unique_lock lock(mutex_, std::try_to_lock);
  const std::uint64_t next = next_;
  if (!lock || next >= workgroups_ || extra_threads_ >= most_extra_threads) return;
  const auto now = std::chrono::steady_clock::now();
  if (next == next_at_stall_ && now - stalled_since_ < patience) return;
  if (next == next_at_stall_) {
    const unsigned more = std::max(extra_threads_, 1U);
    if (!job_->add_helpers(std::min<std::uint64_t>(more, workgroups_ - next))) {
      const bool gives_up = now - stalled_since_ > last_patience;
      lock.unlock();
      if (gives_up) fail_for_lack_of("threads");
      return;
    }
    extra_threads_ += more;
  }
  next_at_stall_ = next;
  stalled_since_ = now;
}

}  // namespace wavejit::emulator
