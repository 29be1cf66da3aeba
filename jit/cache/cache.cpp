#include "jit/cache/cache.h"

#include "jit/cache/disk_store.h"
#include "jit/cache/fork_safety.h"
#include "jit/cache/remote_store.h"
#include "jit/cache/waits.h"
#include "support/lru_cache.h"

#include <unordered_set>
#include <utility>

namespace wavejit {
namespace {

using Value = std::shared_ptr<const std::string>;

/// A store that may be absent, and whose failures cost one warning.
template <class Store>
struct Tier {
  explicit Tier(const Log& log) : failures(log) {}

  template <class Action>
  void attempt(const Action& action) {
    if (!store) return;
    try {
      action(*store);
    } catch (const std::exception& error) {
      failures.report(error.what());
    }
  }

  cache::FailureLog failures;
  std::optional<Store> store;
};

/// What a tier that is absent or has failed would give is a lease that excludes nobody.
struct LeaseOnAllTiers final : Lease {
  std::unique_ptr<Lease> disk = std::make_unique<Lease>();
  std::unique_ptr<Lease> remote = std::make_unique<Lease>();
};

}  // namespace

struct Cache::Tiers {
  Tiers(std::uint64_t memory_size, const Log& log) : memory(memory_size), disk(log), remote(log) {}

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
  Tier<cache::RemoteStore> remote;
  cache::Waits waits;
};

Cache::Cache(const CompilerOptions& options, const Log& log)
    : tiers_(std::make_unique<Tiers>(options.cache ? options.memory_cache_max_size : 0, log)) {
  if (!options.cache) return;
  const cache::DiskSettings disk = cache::disk_settings(options.cache_dir, options.cache_max_size);
  if (!disk.folder.empty()) tiers_->disk.store.emplace(disk);
  if (auto remote = cache::remote_settings(options))
    tiers_->remote.store.emplace(std::move(*remote), tiers_->remote.failures);
}

Cache::~Cache() = default;

std::optional<Cache::Hit> Cache::get(const Key& key) { return get_many({&key, 1}).front(); }

std::vector<std::optional<Cache::Hit>> Cache::get_many(std::span<const Key> keys) {
  std::vector<std::optional<Hit>> hits;
  hits.reserve(keys.size());
  for (const Key& key : keys) hits.push_back(tiers_->get_local(key));

  tiers_->remote.attempt([&](auto& store) {
    std::vector<Key> missing;
    std::vector<std::size_t> slots;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (hits[i] || tiers_->waits.take_refusal(keys[i])) continue;
      missing.push_back(keys[i]);
      slots.push_back(i);
    }
    if (missing.empty()) return;
    std::vector<std::optional<std::string>> values = store.get_many(missing);
    for (std::size_t i = 0; i < missing.size(); ++i) {
      if (!values[i]) continue;
      const auto value = std::make_shared<const std::string>(std::move(*values[i]));
      tiers_->put_local(missing[i], value);
      hits[slots[i]] = Hit{value, CacheStatus::remote};
    }
  });
  return hits;
}

void Cache::put(const Key& key, std::shared_ptr<const std::string> value) {
  tiers_->put_local(key, value);
  tiers_->remote.attempt([&](auto& store) { store.put(key, *value); });
}

std::unique_ptr<Lease> Cache::try_lease(const Key& key) {
  auto lease = std::make_unique<LeaseOnAllTiers>();
  tiers_->disk.attempt([&](auto& store) { lease->disk = store.try_lease(key); });
  // Of the processes that share a disk, only one asks the server.
  if (lease->disk) {
    tiers_->remote.attempt([&](auto& store) {
      lease->remote = tiers_->waits.may_ask_server(key) ? store.try_lease(key) : nullptr;
    });
  }
  if ((!lease->disk || !lease->remote) && tiers_->waits.keep_waiting(key)) return nullptr;
  tiers_->waits.end(key);
  return lease;
}

}  // namespace wavejit
