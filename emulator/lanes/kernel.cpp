#include "emulator/lanes/kernel.h"

#include "emulator/lanes/workgroup.h"

#include <algorithm>

namespace wavejit::emulator {
namespace {

Region extent_of(const backend::BufferArgument& buffer, const Allocations& allocations) {
  return region_behind(buffer, allocations).value_or(Region{0, UINT64_MAX});
}

}  // namespace

LaneKernel::LaneKernel(Host& host, const KernelPlan& plan, const KernelInfo& info, Link link)
    : host_(host), plan_(plan), wave_size_(info.wave_size), link_(std::move(link)),
      loop_plan_(plan) {
  if (plan.loop.symbol.empty()) {
    in_lockstep();
    return;
  }
  loop_plan_.symbol = plan.loop.symbol;
  loop_plan_.fibers = false;
  loop_.emplace(link_(loop_plan_));
}

bool LaneKernel::may_run_as_loop(const backend::Dispatch& dispatch) const {
  const auto [width, height, depth] = dispatch.block;
  if (plan_.loop.needs_rows && height * depth > 1 && width % wave_size_ != 0) return false;
  for (const backend::BufferArgument& written : dispatch.buffers) {
    if (!std::ranges::binary_search(plan_.loop.written, written.index)) continue;
    const Region own = extent_of(written, host_.allocations);
    for (const backend::BufferArgument& buffer : dispatch.buffers) {
      if (&buffer == &written || !std::ranges::binary_search(plan_.loop.accessed, buffer.index))
        continue;
      const Region other = extent_of(buffer, host_.allocations);
      if (own.start < other.start + other.size && other.start < own.start + own.size) return false;
    }
  }
  return true;
}

const Executable& LaneKernel::in_lockstep() {
  std::unique_lock lock(mutex_);
  if (lockstep_) return *lockstep_;
  lock.unlock();
  const Executable made = link_(plan_);
  lock.lock();
  return lockstep_ ? *lockstep_ : lockstep_.emplace(made);
}

void LaneKernel::launch(const backend::Dispatch& dispatch, backend::Stream& /*stream*/) {
  const Executable& form = loop_ && may_run_as_loop(dispatch) ? *loop_ : in_lockstep();
  Launch launch(host_, form, dispatch);
  launch.run([&] { return std::make_unique<Workgroup>(launch, form); });
}

}  // namespace wavejit::emulator
