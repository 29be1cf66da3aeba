#include "jit/cache/disk_store.h"

#include "jit/cache/file_lock.h"
#include "jit/cache/formats.h"
#include "support/files.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <numeric>
#include <utility>

namespace wavejit::cache {
namespace {

using namespace std::chrono_literals;

constexpr unsigned shard_count = DiskLayout::shard_count;

/// Another process, perhaps on another machine, removed the file or its folder.
bool is_gone(int cause) { return cause == ENOENT || cause == ESTALE; }

/// A write past `ulimit -f` raises SIGXFSZ, which would end the host.
bool within_file_limit(std::uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

/// Removes its file, unless that was renamed.
class PartialFile {
public:
  explicit PartialFile(std::string path) : path_(std::move(path)) {}
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    if (exists_) unlink(path_.c_str());
  }

  /// Returns 0 or the cause of failure. There is no fsync: the checksum finds what a power cut
  /// lost.
  int write(std::string_view value, std::string_view trailer, mode_t mode) {
    if (!within_file_limit(value.size() + trailer.size())) return EFBIG;
    const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0) return errno;
    exists_ = true;
    if ((mode & S_IRWXG) != 0) fchmod(file, mode);  // past the umask
    const int cause = write_all(file, value) && write_all(file, trailer) ? 0 : errno;
    return close(file) != 0 && cause == 0 ? errno : cause;  // NFS reports a full disk only here
  }

  int rename_to(const std::string& path) {
    if (rename(path_.c_str(), path.c_str()) != 0) return errno;
    exists_ = false;
    return 0;
  }

private:
  std::string path_;
  bool exists_ = false;
};

struct DiskLease final : Lease {
  explicit DiskLease(FileLock held) : lock(std::move(held)) {}
  FileLock lock;
};

}  // namespace

/// The bytes in each shard, so that a write need not list the folder to know that it fits. It is
/// locked while this object lives. Where that fails the counts may drift, until eviction lists
/// their shards again.
class DiskStore::Ledger {
public:
  /// `incoming` is the caller's own partial file, which listings leave out.
  Ledger(DiskStore& store, mode_t mode, const Key& incoming = {})
      : layout_(store.layout_), incoming_(incoming), lock_(layout_.usage_path(), mode) {
    // A stopped process may hold the lock for ever. That costs one wait, not one for each write.
    store.ledger_is_stuck_ =
        lock_.acquire(0, store.ledger_is_stuck_ ? 0s : 1s) == FileLock::Outcome::busy;
    Record record;
    if (pread(lock_.descriptor(), &record, sizeof record, 0) == sizeof record &&
        record.checksum == checksum(record.counts)) {
      counts_ = record.counts;
    } else {
      recount_all();
    }
  }

  [[nodiscard]] std::uint64_t total() const {
    return std::accumulate(counts_.bytes.begin(), counts_.bytes.end(), std::uint64_t{0});
  }
  void add(const Key& name, std::uint64_t size) {
    counts_.bytes[DiskLayout::shard_of(name)] += size;
  }
  void subtract(const Key& name, std::uint64_t size) {
    std::uint64_t& bytes = counts_.bytes[DiskLayout::shard_of(name)];
    bytes -= std::min(bytes, size);
  }

  /// Appends the files of the shard whose turn it is, and returns their bytes.
  std::uint64_t recount_next(std::vector<StoredFile>& files) {
    const auto shard = static_cast<unsigned>(counts_.turn++ % shard_count);
    const std::size_t first = files.size();
    layout_.list(shard, files);
    std::erase_if(files,
                  [&](const auto& file) { return file.is_partial && file.name == incoming_; });
    counts_.bytes[shard] = 0;
    for (std::size_t i = first; i < files.size(); ++i) counts_.bytes[shard] += files[i].size;
    return counts_.bytes[shard];
  }

  std::vector<StoredFile> recount_all() {
    std::vector<StoredFile> files;
    for (unsigned i = 0; i < shard_count; ++i) recount_next(files);
    return files;
  }

  void save() const {
    const Record record{counts_, checksum(counts_)};
    if (!within_file_limit(sizeof record)) return;
    // If this fails, the checksum or a later listing puts the counts right.
    [[maybe_unused]] const ssize_t written = pwrite(lock_.descriptor(), &record, sizeof record, 0);
  }

private:
  struct Counts {
    std::array<std::uint64_t, shard_count> bytes{};
    std::uint64_t turn = 0;
  };
  struct Record {
    Counts counts;
    Key checksum;
  };

  static Key checksum(const Counts& counts) {
    return hash_parts({{reinterpret_cast<const char*>(&counts), sizeof counts}});
  }

  const DiskLayout& layout_;
  Key incoming_;
  FileLock lock_;
  Counts counts_;
};

DiskStore::DiskStore(const DiskSettings& settings)
    : layout_(settings), max_size_(settings.max_size), own_entries_only_(settings.is_default) {}

bool DiskStore::exists() {
  if (file_mode_ == 0) file_mode_ = layout_.inspect().value_or(0);
  return file_mode_ != 0;
}

mode_t DiskStore::create(const Key& key) {
  file_mode_ = 0;  // whatever is there now has yet to earn trust
  return file_mode_ = layout_.create(DiskLayout::shard_of(key));
}

std::optional<std::string> DiskStore::get(const Key& key) { return read(key, true); }

std::optional<std::string> DiskStore::peek(const Key& key) { return read(key, false); }

std::optional<std::string> DiskStore::read(const Key& key, bool is_use) {
  if (!exists()) return std::nullopt;
  const std::string path = layout_.path_of(key);
  const auto miss_or_fail = [&]() -> std::optional<std::string> {
    if (!is_gone(errno)) fail_on_file("read", path, errno);
    return std::nullopt;
  };

  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return miss_or_fail();
  if (own_entries_only_ && status.st_uid != geteuid())
    throw IoError(formatted("the cache entry {} belongs to another user", in_quotes(path)));

  const bool plausible =
      S_ISREG(status.st_mode) && std::cmp_less_equal(status.st_size, max_value_size + trailer_size);
  std::string bytes(plausible ? status.st_size : 0, '\0');
  for (std::size_t used = 0; used < bytes.size();) {
    const ssize_t count = ::read(file.get(), bytes.data() + used, bytes.size() - used);
    if (count < 0 && errno != EINTR) return miss_or_fail();
    if (count == 0) bytes.resize(used);
    used += std::max<ssize_t>(count, 0);
  }
  std::optional<std::string> value = open_entry(key, std::move(bytes));
  if (!is_use) return value;
  if (!value) throw IoError(formatted("the cache entry {} is damaged", in_quotes(path)));
  futimens(file.get(), nullptr);  // access times are often switched off
  return value;
}

void DiskStore::mark_used(const Key& key) {
  if (exists()) utimensat(AT_FDCWD, layout_.path_of(key).c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

void DiskStore::put(const Key& key, std::string_view value) {
  if (value.size() > max_value_size ||
      DiskLayout::size_on_disk(value.size() + trailer_size) > max_size_)
    return;
  if (const mode_t mode = file_mode_; mode != 0 && try_put(key, value, mode)) return;
  // A `clear` in another process may take the folders away again.
  constexpr int attempts = 3;
  for (int i = 0; i < attempts; ++i)
    if (try_put(key, value, create(key))) return;
  fail_on_file("write", layout_.path_of(key), ENOENT);
}

/// Returns false if a folder is missing.
bool DiskStore::try_put(const Key& key, std::string_view value, mode_t mode) {
  const std::string path = layout_.path_of(key);
  Key partial_name = unique_key();
  partial_name.digest[0] = key.digest[0];  // in the same shard
  PartialFile partial(layout_.path_of(partial_name, true));
  int cause = partial.write(value, entry_trailer(key, value), mode);
  if (cause == 0) {
    const std::uint64_t size = DiskLayout::size_on_disk(value.size() + trailer_size);
    Ledger ledger(*this, mode, partial_name);
    if (ledger.total() + size > max_size_) make_room(ledger, size);
    struct stat replaced{};
    if (lstat(path.c_str(), &replaced) == 0)
      ledger.subtract(key, DiskLayout::size_on_disk(replaced.st_size));
    ledger.add(key, size);
    ledger.save();  // first, so that a killed writer leaves the count too high and never too low
    cause = partial.rename_to(path);
  }
  if (cause != 0 && !is_gone(cause)) fail_on_file("write", path, cause);
  return cause == 0;
}

/// Keys are hashes, so each shard is a fair sample of the cache. A large cache drops the oldest
/// tenth of one shard at a time, in turn; a small one is listed whole, and its order is exact.
void DiskStore::make_room(Ledger& ledger, std::uint64_t needed) {
  constexpr std::size_t fair_sample = 2048;
  constexpr std::uint64_t tenth = 10;
  const std::uint64_t room = max_size_ - needed;
  std::vector<StoredFile> files;
  std::uint64_t listed_bytes = 0;
  for (unsigned i = 0; i < shard_count; ++i) {
    listed_bytes += ledger.recount_next(files);
    if (files.size() >= fair_sample && ledger.total() <= room + listed_bytes / tenth) break;
  }
  evict(ledger, std::move(files), room - std::min(listed_bytes, room) / tenth);
}

CacheUsage DiskStore::evict(Ledger& ledger, std::vector<StoredFile> files, std::uint64_t target) {
  const auto abandoned_before = std::chrono::system_clock::now() - 10min;
  std::ranges::sort(files, {}, &StoredFile::last_use);
  CacheUsage removed;
  for (const StoredFile& file : files) {
    const bool abandoned = file.is_partial && file.last_use < abandoned_before;
    if (ledger.total() <= target && !abandoned) continue;
    remove(file, removed);
    ledger.subtract(file.name, file.size);
  }
  return removed;
}

void DiskStore::remove(const StoredFile& file, CacheUsage& removed) const {
  const std::string path = layout_.path_of(file.name, file.is_partial);
  if (unlink(path.c_str()) == 0) {
    removed.entries += file.is_partial ? 0 : 1;
    removed.bytes += file.size;
  } else if (!is_gone(errno)) {
    fail_on_file("remove", path, errno);
  }
}

std::unique_ptr<Lease> DiskStore::try_lease(const Key& key) {
  const mode_t mode = file_mode_;
  FileLock lock(layout_.leases_path(), mode != 0 ? mode : create(key));
  if (lock.descriptor() < 0 && is_gone(errno)) lock = FileLock(layout_.leases_path(), create(key));
  if (lock.acquire(KeyHasher()(key)) == FileLock::Outcome::busy) return nullptr;
  return std::make_unique<DiskLease>(std::move(lock));
}

std::vector<StoredFile> DiskStore::list_all() const {
  std::vector<StoredFile> files;
  for (unsigned shard = 0; shard < shard_count; ++shard) layout_.list(shard, files);
  return files;
}

std::vector<StoredFile> DiskStore::entries() {
  if (!exists()) return {};
  std::vector<StoredFile> files = list_all();
  std::erase_if(files, [](const StoredFile& file) { return file.is_partial; });
  std::ranges::sort(files, {}, &StoredFile::last_use);
  return files;
}

CacheUsage DiskStore::prune() {
  if (!exists()) return {};
  Ledger ledger(*this, file_mode_);
  const CacheUsage removed = evict(ledger, ledger.recount_all(), max_size_);
  ledger.save();
  return removed;
}

CacheUsage DiskStore::clear() {
  CacheUsage removed;
  if (!exists()) return removed;
  for (const StoredFile& file : list_all()) remove(file, removed);
  layout_.remove_skeleton();
  return removed;
}

}  // namespace wavejit::cache
