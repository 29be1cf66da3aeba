#pragma once

#include "jit/isolation/protocol.h"
#include "jit/isolation/worker_pool.h"
#include "jit/stages.h"
#include "support/log.h"

#include <atomic>
#include <functional>
#include <optional>

namespace wavejit::isolation {

/// Runs each stage in a worker process. Where none can be started it runs the stage here, unless
/// the settings or LLVM options demand one. Every plan must name the same device libraries.
class IsolatedStages final : public Stages {
public:
  IsolatedStages(WorkerPool& workers, const IsolationSettings& settings, const Log& log)
      : workers_(workers), settings_(settings), log_(log) {}

  Plan plan(std::string_view input, const PlanOptions& options,
            const DeviceLibraries& libraries) override;
  UnitResult compile(const UnitRequest& request) override;
  emulator::ModulePlan translate(const TranslateRequest& request) override;
  emulator::HostObject compile_for_host(const emulator::ModulePlan& module,
                                        const emulator::HostCodeOptions& options) override;

private:
  using Encode = std::function<std::string(WorkerProcess&)>;

  /// Each gives nothing if the stage is to run here.
  template <class Result, class Arguments>
  std::optional<Result> call(Operation operation, const Arguments& arguments,
                             const std::vector<std::string>& llvm_options = {});
  std::optional<std::string> ask(const Encode& encode,
                                 const std::vector<std::string>& llvm_options = {});
  /// Throws `IoError` if no worker starts.
  std::string ask_a_worker(const Encode& encode, const std::vector<std::string>& llvm_options);

  WorkerPool& workers_;
  const IsolationSettings& settings_;
  const Log& log_;
  std::atomic<Clock::time_point> next_try_{};  // after a failure to start one
};

}  // namespace wavejit::isolation
