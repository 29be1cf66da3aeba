#include "jit/module_job.h"

#include "codegen/link/link.h"
#include "codegen/link/listing.h"
#include "jit/unit_job.h"
#include "support/stop.h"

#include <set>

namespace wavejit {
namespace {

CacheStatus slower_tier(CacheStatus left, CacheStatus right) {
  for (const CacheStatus tier : {CacheStatus::remote, CacheStatus::disk})
    if (left == tier || right == tier) return tier;
  return CacheStatus::memory;
}

/// With every unit cached, the slowest tier that was needed.
CacheStatus overall_status(const std::vector<UnitOutcome>& outcomes) {
  CacheStatus slowest = CacheStatus::memory;
  bool all_hit = true;
  bool kernel_hit = false;
  for (const UnitOutcome& outcome : outcomes) {
    all_hit = all_hit && outcome.hit;
    kernel_hit = kernel_hit || (outcome.hit && !outcome.result.object.kernels.empty());
    if (outcome.hit) slowest = slower_tier(slowest, *outcome.hit);
  }
  if (all_hit) return slowest;
  return kernel_hit ? CacheStatus::partial : CacheStatus::miss;
}

}  // namespace

ModuleJob::ModuleJob(Engine& engine, std::string input, std::shared_ptr<const Request> request,
                     std::shared_ptr<Flight> flight, bool caller_waits)
    : engine_(engine), input_(std::move(input)), request_(std::move(request)),
      flight_(std::move(flight)), caller_waits_(caller_waits), worker_hold_(engine.workers.hold()) {
}

void ModuleJob::record(const char* stage, const Stopwatch& watch) {
  const double elapsed = watch.elapsed_ms();
  timings_ms_[stage] += elapsed;
  engine_.trace.add(stage, request_->options.name, watch.start(), elapsed);
}

void ModuleJob::start() {
  if (!engine_.module_flights.still_wanted(*flight_)) return;
  try {
    const StopScope scope([this] { return !engine_.module_flights.still_wanted(*flight_); });
    const Stopwatch watch;
    plan_ = engine_.plan(input_, *request_);
    record("plan", watch);
    if (plan_->is_assembly && request_->options.emit == Emit::opt)
      throw OptionError("there is no optimised IR to emit, since the input is GCN");
    if (!plan_->linked.empty() && request_->options.emit != Emit::hsaco)
      throw OptionError("there is no text to emit, since the input is a relocatable object");
    engine_.dumps.split(*request_, *plan_);
    if (plan_->linked.empty()) start_units();
  } catch (const std::exception&) {
    failure_ = current_failure();
  }
  unit_done();
}

void ModuleJob::start_units() {
  const Stopwatch watch;
  const Settings& settings = engine_.settings;
  units_ = select_units(*plan_, request_->options.only);
  outcomes_.resize(units_.size());
  std::vector<Key> keys;
  keys.reserve(units_.size());
  for (const Unit* unit : units_) keys.push_back(unit_key(plan_->target, *request_, unit->ir));
  const auto hits = engine_.cache.get_many(keys);

  std::vector<std::pair<ThreadPool::Priority, ThreadPool::Task>> tasks;
  for (std::size_t slot = 0; slot < units_.size(); ++slot) {
    UnitJob job{&engine_, plan_, units_[slot], request_, keys[slot]};
    if (!settings.override_dir.empty())
      job.edit = find_edited_dump(settings.override_dir, unit_stem(*job.unit, job.key));
    edited_ = edited_ || job.edit;
    if (const auto& hit = hits[slot]; hit && !job.edit && !job.wants_listings()) {
      if (auto outcome = decode_unit(*hit)) {
        outcomes_[slot] = std::move(*outcome);
        continue;
      }
    }
    ++pending_;
    const auto self = shared_from_this();
    job.flight = engine_.unit_flights.join(
        request_->flight_key(job.edit ? hash_parts({"edited", job.key.bytes()}) : job.key),
        {.wants = [self] { return self->engine_.module_flights.still_wanted(*self->flight_); },
         .receive =
             [self, slot](UnitOutcome outcome, bool first) {
               if (!first && !outcome.hit) outcome.hit = CacheStatus::memory;
               self->receive(slot, std::move(outcome));
             }});
    if (job.flight) tasks.emplace_back(priority_of(Step::unit, caller_waits_, job.unit->cost), job);
  }
  record("lookup", watch);
  engine_.pool.submit(std::move(tasks));
}

void ModuleJob::receive(std::size_t slot, UnitOutcome outcome) {
  outcomes_[slot] = std::move(outcome);
  unit_done();
}

void ModuleJob::unit_done() {
  if (--pending_ > 0) return;
  // The first in the module, not the first to finish: the same input gives the same error.
  for (std::size_t slot = 0; slot < outcomes_.size() && !failure_; ++slot) {
    failure_ = outcomes_[slot].failure;
    const std::vector<std::string>& kernels = units_[slot]->kernels;
    if (!failure_ || failure_->kind != ErrorKind::worker || kernels.empty()) continue;
    failure_->message = formatted("{} {}: {}", kernels.size() == 1 ? "kernel" : "kernels",
                                  list_in_quotes(kernels), failure_->message);
    if (kernels.size() == 1) failure_->kernel = kernels.front();
  }
  ModuleOutcome outcome{.failure = failure_};
  try {
    if (!failure_) outcome = link();
  } catch (const std::exception&) {
    outcome.failure = current_failure();
  }
  finish(std::move(outcome));
}

ModuleOutcome ModuleJob::link() {
  const Stopwatch watch;
  ModuleOutcome outcome{.cache = overall_status(outcomes_)};
  if (!plan_->linked.empty())
    outcome = {.cache = CacheStatus::miss, .compiled_kernels = plan_->kernel_names()};
  LinkedModule module{.warnings = plan_->warnings};
  LinkRequest request{.printf_formats = plan_->printf_formats};
  std::set<std::string_view> included;
  for (std::size_t slot = 0; slot < units_.size(); ++slot) {
    const std::vector<std::string>& kernels = units_[slot]->kernels;
    UnitResult& result = outcomes_[slot].result;
    included.insert(kernels.begin(), kernels.end());
    module.partitions += kernels.empty() ? 0 : 1;
    if (!outcomes_[slot].hit)
      outcome.compiled_kernels.insert(outcome.compiled_kernels.end(), kernels.begin(),
                                      kernels.end());
    timings_ms_["optimise"] += result.optimise_ms;
    timings_ms_["emit"] += result.emit_ms;
    for (std::string& warning : std::exchange(result.object.warnings, {}))
      module.warnings.push_back(std::move(warning));
    module.notes.append(std::exchange(result.object.notes, {}));
    request.objects.push_back(std::move(result.object));
  }
  for (const PlannedKernel& kernel : plan_->kernels)
    if (included.contains(kernel.name)) request.kernels.push_back(kernel);

  module.image = std::make_shared<const detail::CodeImage>(
      read_code_image(plan_->linked.empty() ? link_objects(std::move(request)) : plan_->linked));
  if (const Emit emit = request_->options.emit; emit != Emit::hsaco) {
    UnitListings& listings = outcomes_.front().result.listings;
    module.listing = emit == Emit::opt
                         ? std::move(listings.optimised_ir)
                         : with_linked_metadata(std::move(listings.assembly), module.image->bytes);
  }
  outcome.module = std::make_shared<const LinkedModule>(std::move(module));
  record("link", watch);

  const Stopwatch storing;
  if (!edited_ && !plan_->used_opencl) engine_.store_module(request_->module_key, outcome.module);
  record("store", storing);
  return outcome;
}

void ModuleJob::finish(ModuleOutcome outcome) {
  if (outcome.failure && outcome.failure->kind == ErrorKind::worker)
    engine_.reproducers.attach(*outcome.failure, input_, *request_,
                               plan_ ? plan_->target.str() : "");
  worker_hold_.reset();
  outcome.timings_ms = std::move(timings_ms_);
  engine_.module_flights.finish(*flight_, outcome);
}

}  // namespace wavejit
