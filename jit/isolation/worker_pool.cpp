#include "jit/isolation/worker_pool.h"

#include "jit/isolation/protocol.h"
#include "jit/isolation/worker_process.h"

#include <mutex>
#include <vector>

namespace wavejit {
namespace {

using isolation::Operation;
using isolation::WorkerProcess;

class WorkerPool final : public Stages {
public:
  explicit WorkerPool(const IsolationSettings& settings) : settings_(settings) {}

  Plan plan(std::string_view input, const PlanOptions& options,
            const DeviceLibraries& libraries) override {
    std::unique_ptr<WorkerProcess> worker = take();
    std::optional<DeviceLibraries> sent;
    if (!std::exchange(worker->has_libraries, true)) sent = libraries;
    return call<Plan>(std::move(worker), Operation::plan, std::tie(input, options, sent));
  }
  UnitResult compile(const UnitRequest& request) override {
    return call<UnitResult>(take(), Operation::compile, request);
  }
  std::string link(LinkRequest request) override {
    return call<std::string>(take(), Operation::link, request);
  }

private:
  template <class Result, class Arguments>
  Result call(std::unique_ptr<WorkerProcess> worker, Operation operation,
              const Arguments& arguments) {
    const std::string reply = worker->exchange(wire::encode(std::tie(operation, arguments)));
    give_back(std::move(worker));
    return isolation::decode_reply<Result>(reply);
  }

  std::unique_ptr<WorkerProcess> take() {
    {
      const std::scoped_lock lock(mutex_);
      while (!idle_.empty()) {
        std::unique_ptr<WorkerProcess> worker = std::move(idle_.back());
        idle_.pop_back();
        if (worker->is_alive()) return worker;
      }
    }
    return std::make_unique<WorkerProcess>(settings_);
  }

  /// One that has grown, by a large compile or by what fatal errors leak, is replaced. That also
  /// keeps the next compile from being blamed for this one's memory.
  void give_back(std::unique_ptr<WorkerProcess> worker) {
    constexpr std::uint64_t most_kept = std::uint64_t{128} << 20U;
    if (worker->resident_bytes() > std::min(most_kept, settings_.memory_limit / 2)) return;
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(worker));
  }

  const IsolationSettings& settings_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<WorkerProcess>> idle_;
};

}  // namespace

std::unique_ptr<Stages> make_worker_pool(const IsolationSettings& settings) {
  return std::make_unique<WorkerPool>(settings);
}

}  // namespace wavejit
