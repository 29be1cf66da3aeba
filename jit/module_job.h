#pragma once

#include "jit/engine.h"
#include "jit/request.h"

#include <atomic>
#include <memory>

namespace wavejit {

/// Takes one module through plan, units and link. It never waits: the task that delivers the last
/// unit goes on to link.
class ModuleJob : public std::enable_shared_from_this<ModuleJob> {
public:
  using Flight = Flights<ModuleOutcome>::Flight;

  ModuleJob(Engine& engine, std::string input, std::shared_ptr<const Request> request,
            std::shared_ptr<Flight> flight, bool caller_waits);

  /// A pool task. It leads to the end of `flight`, unless nobody wants it any more.
  void start();
  /// In place of `start`, if that cannot be queued.
  void fail(Failure failure) { finish({.failure = std::move(failure)}); }

private:
  void start_units();
  void receive(std::size_t slot, UnitOutcome outcome);
  void unit_done();
  ModuleOutcome link();
  void finish(ModuleOutcome outcome);
  void record(const char* stage, const Stopwatch& watch);

  Engine& engine_;
  std::string input_;
  std::shared_ptr<const Request> request_;
  std::shared_ptr<Flight> flight_;
  bool caller_waits_;
  std::shared_ptr<void> worker_hold_;

  std::shared_ptr<const Plan> plan_;
  std::vector<const Unit*> units_;     // those that were asked for
  std::vector<UnitOutcome> outcomes_;  // one for each of them
  std::atomic<std::size_t> pending_ = 1;
  std::optional<Failure> failure_;
  bool edited_ = false;
  std::map<std::string, double> timings_ms_;
};

}  // namespace wavejit
