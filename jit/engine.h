#pragma once

#include "code_object/code_image.h"
#include "jit/cache/cache.h"
#include "jit/dumps.h"
#include "jit/failure.h"
#include "jit/flights.h"
#include "jit/isolation/isolated_stages.h"
#include "jit/isolation/reproducer.h"
#include "jit/settings.h"
#include "jit/stages.h"
#include "jit/trace.h"
#include "support/lru_cache.h"
#include "support/thread_pool.h"

#include <memory>
#include <optional>

namespace wavejit {

/// What is cached of a whole module.
struct LinkedModule {
  std::shared_ptr<const detail::CodeImage> image;
  unsigned partitions = 0;
  std::vector<std::string> warnings;
  TuningNotes notes;
  std::string listing;
};

struct ModuleOutcome {
  std::optional<Failure> failure;
  std::shared_ptr<const LinkedModule> module;
  CacheStatus cache = CacheStatus::miss;
  std::vector<std::string> compiled_kernels;
  std::map<std::string, double> timings_ms;
};

struct UnitOutcome {
  std::optional<Failure> failure;
  UnitResult result;
  std::optional<CacheStatus> hit;  ///< The tier that had it.
};

/// Of the pool's tasks. Planning comes before units, so that a batch's longest units are known
/// early; and all the work of a caller who is blocked comes before the rest.
enum class Step : std::uint8_t { retry, unit, plan };
ThreadPool::Priority priority_of(Step step, bool caller_waits, std::uint64_t cost);

/// All that one `Compiler` has in one process.
class Engine {
public:
  Engine(const Settings& settings, const Log& log, Cache* cache);

  /// From memory, disk or the server. The outcome has no module on a miss.
  ModuleOutcome find_module(const Key& key);
  void store_module(const Key& key, const std::shared_ptr<const LinkedModule>& module);

  /// Needs a large stack. With `keep`, or if the request wants only some kernels, the plan stays in
  /// memory for a lazy module's next kernel.
  std::shared_ptr<const Plan> plan(std::string_view input, const Request& request,
                                   bool keep = false);

  /// In a worker process, if the request or the settings need one.
  UnitResult compile(const UnitRequest& request);
  Stages& stages() { return settings.isolation.enabled ? isolated_ : in_process_; }

  const Settings& settings;
  const Log& log;
  Cache& cache;
  const DeviceLibraries libraries;
  const Key libraries_key;
  const Dumps dumps;
  Trace trace;
  isolation::WorkerPool workers;
  Reproducers reproducers;
  Flights<ModuleOutcome> module_flights;
  Flights<UnitOutcome> unit_flights;

private:
  void remember(const Key& key, const std::shared_ptr<const LinkedModule>& module);

  Stages in_process_;
  isolation::IsolatedStages isolated_;
  LruCache<LinkedModule> modules_;  // decoded, so that a hit reads no metadata
  LruCache<Plan> plans_;

public:
  ThreadPool pool;  ///< Last, so that its tasks end before anything that they use.
};

/// The share of the memory cache's bound that goes to the `Cache`; the rest is the engine's.
inline std::uint64_t bytes_tier_share(std::uint64_t bound) { return bound / 2; }

}  // namespace wavejit
