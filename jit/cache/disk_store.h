#pragma once

#include "jit/cache/cache.h"
#include "jit/cache/disk_layout.h"

#include <wavejit/cache.h>

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit::cache {

/// The disk tier: a file per entry, in a folder that any number of processes share. Thread-safe.
/// It keeps no file open between calls, so the folder may be removed at any time.
/// Every failure is an `IoError`.
class DiskStore {
public:
  explicit DiskStore(const DiskSettings& settings);

  /// A damaged entry is a failure; the next `put` of its key replaces it.
  std::optional<std::string> get(const Key& key);
  /// Does not count as a use, and takes a damaged entry for a missing one.
  std::optional<std::string> peek(const Key& key);
  void mark_used(const Key& key);

  /// Evicts what it must. A value that alone is past the bound is not stored.
  void put(const Key& key, std::string_view value);

  /// Null while another holds it. On a file system without locks, everyone wins.
  std::unique_ptr<Lease> try_lease(const Key& key);

  /// Least recently used first.
  std::vector<StoredFile> entries();
  CacheUsage prune();
  CacheUsage clear();

private:
  class Ledger;

  bool exists();
  mode_t create(const Key& key);
  std::optional<std::string> read(const Key& key, bool is_use);
  bool try_put(const Key& key, std::string_view value, mode_t mode);
  void make_room(Ledger& ledger, std::uint64_t needed);
  CacheUsage evict(Ledger& ledger, std::vector<StoredFile> files, std::uint64_t target);
  void remove(const StoredFile& file, CacheUsage& removed) const;
  [[nodiscard]] std::vector<StoredFile> list_all() const;

  DiskLayout layout_;
  std::uint64_t max_size_;
  bool own_entries_only_;
  std::atomic<mode_t> file_mode_ = 0;  // 0 until the folder has been found and trusted
  std::atomic<bool> ledger_is_stuck_ = false;
};

}  // namespace wavejit::cache
