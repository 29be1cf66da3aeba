#pragma once

#include "emulator/lanes/executable.h"
#include "support/fork_gate.h"

namespace wavejit::emulator {

/// Runs a kernel as a loop in the launches that allow it, and otherwise in lockstep.
class LaneKernel final : public backend::Kernel {
public:
  /// Makes the host code of one form.
  using Link = std::function<Executable(const KernelPlan&)>;

  LaneKernel(Host& host, const KernelPlan& plan, const KernelInfo& info, Link link);

  void launch(const backend::Dispatch& dispatch, backend::Stream& stream) override;
  [[nodiscard]] std::uint32_t dynamic_lds_start() const override { return plan_.static_lds_bytes; }
  [[nodiscard]] std::uint64_t resident_workgroups(std::uint32_t /*block_size*/,
                                                  std::uint32_t /*shared_bytes*/) const override {
    return most_extra_threads;
  }

private:
  [[nodiscard]] bool may_run_as_loop(const backend::Dispatch& dispatch) const;
  const Executable& in_lockstep();

  Host& host_;
  const KernelPlan& plan_;
  unsigned wave_size_;
  Link link_;
  KernelPlan loop_plan_;
  std::optional<Executable> loop_;
  ForkSafeMutex mutex_;
  std::optional<Executable> lockstep_;  // beside a loop, made when a launch first needs it
};

}  // namespace wavejit::emulator
