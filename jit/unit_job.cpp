#include "jit/unit_job.h"

#include "codegen/ir/limits.h"
#include "support/files.h"
#include "support/stop.h"

namespace wavejit {

std::optional<UnitOutcome> decode_unit(const Cache::Hit& hit) {
  try {
    return UnitOutcome{.result = {.object = wire::decode<UnitObject>(*hit.value)}, .hit = hit.tier};
  } catch (const ParseError&) {
    return std::nullopt;
  }
}

void UnitJob::operator()() {
  if (!engine->unit_flights.still_wanted(*flight)) return;
  std::optional<UnitOutcome> outcome;
  try {
    const StopScope scope([this] { return !engine->unit_flights.still_wanted(*flight); });
    outcome = produce();
  } catch (const std::exception&) {
    outcome = {.failure = current_failure()};
  }
  if (outcome) {
    engine->unit_flights.finish(*flight, *outcome);
    return;
  }
  constexpr std::chrono::milliseconds longest_pause{40};
  pause = std::min(2 * pause, longest_pause);
  engine->pool.submit_after(pause, priority_of(Step::retry, false, 0), *this);
}

bool UnitJob::wants_listings() const {
  return request->options.emit != Emit::hsaco ||
         (engine->settings.dumps.wants_listings() && !request->options.cache_only);
}

std::optional<UnitOutcome> UnitJob::produce() const {
  if (request->options.cache_only) {
    const std::string subject = unit->kernels.empty()
                                    ? "the module's data"
                                    : formatted("kernel {}", in_quotes(unit->kernels.front()));
    throw CompileError(
        formatted("cache_only is set, and {} for {} is not in the cache{}. Compile it once without "
                  "cache_only, with the same options and this build of wavejit.",
                  subject, plan->target.str(), engine->settings.cache ? "" : ", which is off"),
        unit->kernels.empty() ? "" : unit->kernels.front());
  }
  if (edit) return UnitOutcome{.result = compile_edited(*edit)};
  if (request->options.emit == Emit::gcn && !engine->settings.dumps.wants_listings()) {
    try {
      // Its debug sections may differ from the usual object's, so only the module is cached.
      return UnitOutcome{.result = compile(UnitProduct::assembled_listing)};
    } catch (const ParseError&) {  // NOLINT(bugprone-empty-catch): LLVM cannot read all it prints
    }
  }
  const UnitProduct product =
      wants_listings() ? UnitProduct::object_and_listings : UnitProduct::object;
  if (!engine->settings.cache) return UnitOutcome{.result = compile(product)};

  const std::unique_ptr<Lease> lease = engine->cache.try_lease(key);
  const auto hit = engine->cache.get(key);
  std::optional<UnitOutcome> outcome = hit ? decode_unit(*hit) : std::nullopt;
  if (outcome) {
    // Output is deterministic, so a fresh compile describes the hit.
    if (wants_listings()) outcome->result = compile(product);
    return outcome;
  }
  if (!lease) return std::nullopt;
  outcome = {.result = compile(product)};
  engine->cache.put(key, std::make_shared<const std::string>(wire::encode(outcome->result.object)));
  return outcome;
}

UnitResult UnitJob::compile(UnitProduct product) const {
  const Stopwatch watch;
  UnitResult result =
      engine->compile({plan->target, request->unit, unit->ir,
                       plan->is_assembly ? UnitForm::assembly : UnitForm::planned, product,
                       request->stock_llvm, request->options.spills == SpillPolicy::reject_early});
  const std::string_view subject = unit->kernels.empty() ? unit->reason : unit->kernels.front();
  const auto optimised =
      watch.start() + std::chrono::duration_cast<Clock::duration>(
                          std::chrono::duration<double, std::milli>(result.optimise_ms));
  engine->trace.add("optimise", subject, watch.start(), result.optimise_ms);
  engine->trace.add("emit", subject, optimised, result.emit_ms);
  if (wants_listings()) engine->dumps.unit(unit_stem(*unit, key), result.listings);
  return result;
}

UnitResult UnitJob::compile_edited(const EditedDump& dump) const {
  const Settings& settings = engine->settings;
  std::error_code ignored;
  const bool listings =
      settings.dumps.wants_listings() &&
      !std::filesystem::equivalent(settings.dumps.folder, settings.override_dir, ignored);
  try {
    UnitResult result = engine->compile(
        {plan->target, request->unit, read_file(dump.path, limits::input_bytes), dump.form,
         wants_listings() ? UnitProduct::object_and_listings : UnitProduct::object});
    result.object.warnings.push_back(
        formatted("using the edited dump {} in place of the compiled code (WAVEJIT_OVERRIDE_DIR)",
                  in_quotes(dump.path.string())));
    if (listings) engine->dumps.unit(dump.path.stem().stem().string(), result.listings);
    return result;
  } catch (const ParseError& error) {
    throw ParseError(formatted("in the edited dump {}:{}:{}: {}", dump.path.string(), error.line(),
                               error.column(), error.what()));
  }
}

}  // namespace wavejit
