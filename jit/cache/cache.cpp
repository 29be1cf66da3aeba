#include "jit/cache/cache.h"

#include "jit/cache/disk_store.h"
#include "jit/cache/fork_safety.h"
#include "support/lru_cache.h"

#include <atomic>
#include <chrono>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace wavejit {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Value = std::shared_ptr<const std::string>;

/// A store whose failures cost one warning.
template <class Store>
class Tier {
public:
  Tier(std::string_view name, Log log) : name_(name), log_(std::move(log)) {}

  template <class Settings>
  void enable(const Settings& settings) {
    store_.emplace(settings);
  }

  /// Calls `action` with the store, if there is one.
  template <class Action>
  void attempt(const Action& action) {
    if (!store_) return;
    try {
      action(*store_);
    } catch (const std::exception& error) {
      log_.write(has_warned_.exchange(true) ? LogLevel::debug : LogLevel::warn,
                 formatted("{} cache: {}. Compiles go on regardless", name_, error.what()));
    }
  }

private:
  std::string_view name_;
  Log log_;
  std::optional<Store> store_;
  std::atomic<bool> has_warned_ = false;
};

/// How long this process has waited for each lease. Its holder may be stopped or hung.
class Waits {
public:
  bool has_waited_enough(const Key& key) {
    constexpr auto patience = 30s;
    constexpr auto forgotten_after = 10s;
    const auto now = Clock::now();
    const auto lock = cache::lock_state();
    if (now >= next_sweep_) {
      std::erase_if(waits_,
                    [&](const auto& wait) { return now - wait.second.last > forgotten_after; });
      next_sweep_ = now + 1s;
    }
    Wait& wait = waits_.try_emplace(key, Wait{now, now}).first->second;
    wait.last = now;
    return now - wait.first > patience;
  }

private:
  struct Wait {
    Clock::time_point first;
    Clock::time_point last;
  };
  std::unordered_map<Key, Wait, KeyHasher> waits_;
  Clock::time_point next_sweep_;
};

}  // namespace

struct Cache::Tiers {
  Tiers(std::uint64_t memory_size, const Log& log) : memory(memory_size), disk("disk", log) {}

  Value recall(const Key& key) {
    constexpr std::size_t most_noted = 1024;
    const auto lock = cache::lock_state();
    Value value = memory.get(key);
    if (value && recalled.size() < most_noted) recalled.insert(key);
    return value;
  }

  void remember(const Key& key, const Value& value) {
    const auto lock = cache::lock_state();
    memory.put(key, value, value->size());
  }

  std::optional<Hit> get_local(const Key& key) {
    if (Value value = recall(key)) return Hit{std::move(value), CacheStatus::memory};
    std::optional<std::string> bytes;
    disk.attempt([&](auto& store) { bytes = store.get(key); });
    if (!bytes) return std::nullopt;
    Hit hit{std::make_shared<const std::string>(std::move(*bytes)), CacheStatus::disk};
    remember(key, hit.value);
    return hit;
  }

  void put_local(const Key& key, const Value& value) {
    remember(key, value);
    disk.attempt([&](auto& store) {
      for (const Key& used : take_recalled()) store.mark_used(used);
      store.put(key, *value);
    });
  }

  std::unordered_set<Key, KeyHasher> take_recalled() {
    const auto lock = cache::lock_state();
    return std::exchange(recalled, {});
  }

  LruCache<std::string> memory;
  /// Hits in memory. The disk hears of them only before a write, which could evict them.
  std::unordered_set<Key, KeyHasher> recalled;
  Tier<cache::DiskStore> disk;
  Waits waits;
};

Cache::Cache(const CompilerOptions& options, Log log)
    : tiers_(std::make_unique<Tiers>(options.cache ? options.memory_cache_max_size : 0,
                                     std::move(log))) {
  if (!options.cache) return;
  const cache::DiskSettings disk = cache::disk_settings(options.cache_dir, options.cache_max_size);
  if (!disk.folder.empty()) tiers_->disk.enable(disk);
}

Cache::~Cache() = default;

std::optional<Cache::Hit> Cache::get(const Key& key) { return get_many({&key, 1}).front(); }

std::vector<std::optional<Cache::Hit>> Cache::get_many(std::span<const Key> keys) {
  std::vector<std::optional<Hit>> hits;
  hits.reserve(keys.size());
  for (const Key& key : keys) hits.push_back(tiers_->get_local(key));
  return hits;
}

void Cache::put(const Key& key, std::shared_ptr<const std::string> value) {
  tiers_->put_local(key, value);
}

std::unique_ptr<Lease> Cache::try_lease(const Key& key) {
  auto lease = std::make_unique<Lease>();  // what a tier that is absent or fails gives
  tiers_->disk.attempt([&](auto& store) { lease = store.try_lease(key); });
  if (!lease && tiers_->waits.has_waited_enough(key)) return std::make_unique<Lease>();
  return lease;
}

}  // namespace wavejit
