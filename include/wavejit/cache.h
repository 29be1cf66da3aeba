#pragma once

#include <wavejit/export.h>

#include <cstdint>
#include <filesystem>
#include <optional>

namespace wavejit {

/// An amount of cached code. Each entry's size is rounded up to whole blocks of 4 KiB.
struct CacheUsage {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

/// Manages a disk cache, also while compilers use it. It touches no file but the cache's own.
/// Thread-safe. A folder that does not exist is an empty cache; one that cannot be used is an
/// `IoError`.
class WAVEJIT_API CacheFolder {
public:
  /// The arguments mean what `cache_dir` and `cache_max_size` do in `CompilerOptions`.
  /// Throws `OptionError` for an unusable value, or if that leaves no folder.
  explicit CacheFolder(const std::optional<std::filesystem::path>& cache_dir = {},
                       std::optional<std::uint64_t> cache_max_size = {});

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t max_size() const { return max_size_; }

  [[nodiscard]] CacheUsage stats() const;

  /// Removes the least recently used entries until the rest fit the bound, and what killed writers
  /// left behind. Returns what it removed.
  CacheUsage prune() const;
  /// Removes every entry. Returns what it removed.
  CacheUsage clear() const;

  /// Writes every sound entry to one compressed file, whole or not at all. Returns what it wrote.
  /// Throws `IoError` rather than replace one of the cache's files, or any file with no entries.
  CacheUsage export_to(const std::filesystem::path& archive) const;
  /// Adds an archive's entries, within the bound, and returns what it stored. They will be run as
  /// code, so take archives only from those you trust. Throws `ParseError`, and adds nothing, if
  /// the archive is damaged or of another format version.
  CacheUsage import_from(const std::filesystem::path& archive) const;

private:
  std::filesystem::path path_;
  std::uint64_t max_size_;
  bool is_default_;
};

}  // namespace wavejit
