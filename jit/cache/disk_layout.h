// Where the disk tier's files are, and who may have written them:
//
//   FOLDER/wavejit-v1/7/7c…e1.entry     one value, named by its key, in one of 16 shards
//   FOLDER/wavejit-v1/7/09…b4.partial   one that is being written, under a random name
//   FOLDER/wavejit-v1/usage             the bytes in each shard
//   FOLDER/wavejit-v1/leases            empty; its bytes are locked
#pragma once

#include "support/hash.h"

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit::cache {

struct DiskSettings {
  std::filesystem::path folder;  ///< Absolute, or empty for no disk tier.
  std::uint64_t max_size = 0;
  bool is_default = false;  ///< Nobody chose the folder, so it must be the user's alone.
};

/// Fills in the environment and the defaults. Throws `OptionError`.
DiskSettings disk_settings(const std::optional<std::filesystem::path>& cache_dir,
                           std::optional<std::uint64_t> cache_max_size);

struct StoredFile {
  Key name;
  bool is_partial = false;
  std::uint64_t size = 0;  ///< On disk.
  std::chrono::system_clock::time_point last_use;
};

/// Throws an `IoError` such as "cannot read 'path': cause".
[[noreturn]] void fail_on_file(std::string_view action, const std::string& path, int cause);

class DiskLayout {
public:
  static constexpr unsigned shard_count = 16;

  explicit DiskLayout(DiskSettings settings);

  static unsigned shard_of(const Key& name) { return name.digest[0] / shard_count; }
  static std::uint64_t size_on_disk(std::uint64_t file_size);

  [[nodiscard]] std::string path_of(const Key& name, bool is_partial = false) const;
  [[nodiscard]] std::string usage_path() const { return root_ + "/usage"; }
  [[nodiscard]] std::string leases_path() const { return root_ + "/leases"; }
  /// Whether the path leads to a place among these files.
  [[nodiscard]] bool holds(const std::filesystem::path& path) const;

  /// The mode for new files, or nothing if the cache does not exist yet.
  /// Throws `IoError` if it cannot be reached, or if strangers could have put code there.
  [[nodiscard]] std::optional<mode_t> inspect() const;
  /// The same, after making what is missing down to the shard.
  [[nodiscard]] mode_t create(unsigned shard) const;

  /// Appends the shard's files, and none that we did not name. Throws `IoError`.
  void list(unsigned shard, std::vector<StoredFile>& files) const;
  /// Removes the bookkeeping, and those of our folders that are empty.
  void remove_skeleton() const;

private:
  [[nodiscard]] std::string shard_path(unsigned shard) const;

  DiskSettings settings_;
  std::string root_;
};

}  // namespace wavejit::cache
