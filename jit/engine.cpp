#include "jit/engine.h"

#include "jit/device_libraries.h"

namespace wavejit {
namespace {

using ModuleEntry =
    std::tuple<std::string_view, unsigned, std::vector<std::string>, TuningNotes, std::string_view>;

std::uint64_t decoded_share(const Settings& settings) {
  return (settings.memory_cache_max_size - bytes_tier_share(settings.memory_cache_max_size)) / 2;
}

}  // namespace

ThreadPool::Priority priority_of(Step step, bool caller_waits, std::uint64_t cost) {
  constexpr int steps = 3;
  return {static_cast<int>(step) + (caller_waits ? steps : 0), cost};
}

Engine::Engine(const Settings& settings, const Log& log, Cache* cache)
    : settings(settings), log(log), cache(*cache),
      libraries(read_device_libraries(settings.device_library_folders)),
      libraries_key(key_of(libraries)), dumps(settings.dumps, log), trace(settings.trace, log),
      workers(settings.isolation, pool), reproducers(settings),
      isolated_(workers, settings.isolation, log),
      modules_(settings.cache ? decoded_share(settings) : 0), plans_(decoded_share(settings)),
      pool(settings.jobs) {}

UnitResult Engine::compile(const UnitRequest& request) {
  return (request.options.llvm_option.empty() ? stages() : isolated_).compile(request);
}

void Engine::remember(const Key& key, const std::shared_ptr<const LinkedModule>& module) {
  // The metadata is held twice.
  modules_.put(key, module, (2 * module->image->bytes.size()) + module->listing.size());
}

ModuleOutcome Engine::find_module(const Key& key) {
  if (auto module = modules_.get(key))
    return {.module = std::move(module), .cache = CacheStatus::memory};
  const auto hit = cache.get(key);
  if (!hit) return {};
  try {
    auto [bytes, partitions, warnings, notes, listing] = wire::decode<ModuleEntry>(*hit->value);
    auto module = std::make_shared<const LinkedModule>(
        LinkedModule{std::make_shared<const detail::CodeImage>(read_code_image(std::string(bytes))),
                     partitions, std::move(warnings), std::move(notes), std::string(listing)});
    remember(key, module);
    return {.module = std::move(module), .cache = hit->tier};
  } catch (const ParseError& error) {
    log.warn("ignoring the cache entry {}: {}", key.hex(), error.what());
    return {};
  }
}

void Engine::store_module(const Key& key, const std::shared_ptr<const LinkedModule>& module) {
  if (!settings.cache) return;
  remember(key, module);
  cache.put(key, std::make_shared<const std::string>(
                     wire::encode(ModuleEntry(module->image->bytes, module->partitions,
                                              module->warnings, module->notes, module->listing))));
}

std::shared_ptr<const Plan> Engine::plan(std::string_view input, const Request& request,
                                         bool keep) {
  if (auto known = plans_.get(request.plan_key)) return known;
  auto plan = std::make_shared<const Plan>(stages().plan(input, request.plan, libraries));
  if (keep || !request.options.only.empty()) {
    std::uint64_t size = 0;
    for (const Unit& unit : plan->units) size += unit.ir.size();
    plans_.put(request.plan_key, plan, size);
  }
  return plan;
}

}  // namespace wavejit
