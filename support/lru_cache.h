#pragma once

#include "support/hash.h"

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace wavejit {

/// Immutable values in memory, bounded in total size. Thread-safe.
template <class Value>
class LruCache {
public:
  explicit LruCache(std::uint64_t max_size) : max_size_(max_size) {}

  /// Null on a miss.
  std::shared_ptr<const Value> get(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  /// Equal keys hold equal values, so an existing entry stays.
  void put(const Key& key, std::shared_ptr<const Value> value, std::uint64_t size) {
    size += entry_overhead;
    const std::scoped_lock lock(mutex_);
    if (size > max_size_ || index_.contains(key)) return;
    entries_.push_front({key, std::move(value), size});
    index_.emplace(key, entries_.begin());
    for (size_ += size; size_ > max_size_; entries_.pop_back()) {
      size_ -= entries_.back().size;
      index_.erase(entries_.back().key);
    }
  }

private:
  static constexpr std::uint64_t entry_overhead = 256;

  struct Entry {
    Key key;
    std::shared_ptr<const Value> value;
    std::uint64_t size;
  };

  std::mutex mutex_;
  std::uint64_t max_size_;
  std::uint64_t size_ = 0;
  std::list<Entry> entries_;  // most recently used first
  std::unordered_map<Key, typename std::list<Entry>::iterator, KeyHasher> index_;
};

}  // namespace wavejit
