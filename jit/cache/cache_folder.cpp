#include "jit/cache/disk_store.h"
#include "jit/cache/formats.h"
#include "support/files.h"
#include "support/text.h"

#include <wavejit/cache.h>
#include <wavejit/error.h>

#include <algorithm>
#include <utility>

namespace wavejit {

CacheFolder::CacheFolder(const std::optional<std::filesystem::path>& cache_dir,
                         std::optional<std::uint64_t> cache_max_size) {
  cache::DiskSettings settings = cache::disk_settings(cache_dir, cache_max_size);
  if (settings.folder.empty())
    throw OptionError("there is no cache folder: name one, or set WAVEJIT_CACHE_DIR or HOME");
  path_ = std::move(settings.folder);
  max_size_ = settings.max_size;
  is_default_ = settings.is_default;
}

CacheUsage CacheFolder::stats() const {
  CacheUsage usage;
  for (const auto& file : cache::DiskStore({path_, max_size_, is_default_}).entries()) {
    ++usage.entries;
    usage.bytes += file.size;
  }
  return usage;
}

CacheUsage CacheFolder::prune() const {
  return cache::DiskStore({path_, max_size_, is_default_}).prune();
}

CacheUsage CacheFolder::clear() const {
  return cache::DiskStore({path_, max_size_, is_default_}).clear();
}

CacheUsage CacheFolder::export_to(const std::filesystem::path& archive) const {
  cache::DiskStore store({path_, max_size_, is_default_});
  if (cache::DiskLayout({path_}).holds(archive))
    throw IoError(formatted("{} is one of the cache's own files", in_quotes(archive.string())));
  cache::ArchiveWriter writer;
  CacheUsage written;
  // Oldest first, so that an import into a smaller cache keeps the most recently used.
  for (const cache::StoredFile& file : store.entries()) {
    if (const std::optional<std::string> value = store.peek(file.name)) {
      writer.add(file.name, *value);
      ++written.entries;
      written.bytes += file.size;
    }
  }
  if (std::error_code error;
      written.entries == 0 && std::filesystem::is_regular_file(archive, error)) {
    throw IoError(formatted("the cache {} has no entries, so {} is left as it was",
                            in_quotes(path_.string()), in_quotes(archive.string())));
  }
  write_file(archive, std::move(writer).finish());
  return written;
}

CacheUsage CacheFolder::import_from(const std::filesystem::path& archive) const {
  constexpr std::uint64_t max_archive_size = std::uint64_t{16} << 30U;
  const std::string bytes = read_file(archive, max_archive_size);
  std::vector<cache::ArchiveRecord> records;
  CacheUsage stored;
  try {
    // All are checked before any is stored. The newest come last, and have first call on the room.
    std::vector<cache::ArchiveRecord> all = cache::read_archive(bytes);
    std::ranges::reverse(all);
    for (const cache::ArchiveRecord& record : all) {
      const std::optional<std::string> value = cache::unpack(record.key, record.packed);
      if (!value) throw ParseError("one of its entries is damaged");
      const auto size = cache::DiskLayout::size_on_disk(value->size() + cache::trailer_size);
      if (stored.bytes + size > max_size_) continue;
      records.push_back(record);
      ++stored.entries;
      stored.bytes += size;
    }
  } catch (const ParseError& error) {
    throw ParseError(formatted("cannot import {}: {}", in_quotes(archive.string()), error.what()));
  }

  cache::DiskStore store({path_, max_size_, is_default_});
  std::ranges::reverse(records);
  for (const cache::ArchiveRecord& record : records)
    if (const auto value = cache::unpack(record.key, record.packed)) store.put(record.key, *value);
  return stored;
}

}  // namespace wavejit
