#include "jit/cache/disk_layout.h"

#include "support/files.h"
#include "support/setting.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <utility>

namespace wavejit::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::string_view entry_suffix = ".entry";
constexpr std::string_view partial_suffix = ".partial";
constexpr mode_t private_file = 0600;
constexpr mode_t team_file = 0660;
constexpr mode_t private_folder = 0700;
constexpr mode_t team_folder = 02770;

fs::path default_folder() {
  // The XDG specification says to ignore a relative path.
  const fs::path cache_home = environment_variable("XDG_CACHE_HOME").value_or("");
  if (cache_home.is_absolute()) return cache_home / "wavejit";
  const fs::path home = environment_variable("HOME").value_or("");
  return home.is_absolute() ? home / ".cache" / "wavejit" : fs::path();
}

std::optional<struct stat> folder_status(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return std::nullopt;
    fail_on_file("use the cache folder", path, errno);
  }
  if (!S_ISDIR(status.st_mode)) fail_on_file("use the cache folder", path, ENOTDIR);
  return status;
}

/// Set-group-id with group write is how Unix marks a folder that a team shares on purpose.
bool is_for_team(const struct stat& folder) {
  return (folder.st_mode & (S_ISGID | S_IWGRP | S_IWOTH)) == (S_ISGID | S_IWGRP);
}

[[noreturn]] void distrust(const std::string& path, std::string_view reason) {
  throw IoError(formatted("the cache folder {} is not trusted, since {} and cached code gets run "
                          "(make it yours with mode 700, or name another in WAVEJIT_CACHE_DIR)",
                          in_quotes(path), reason));
}

void check_trust(const std::string& path, const struct stat& status, bool owner_is_trusted,
                 mode_t forbidden) {
  if (!owner_is_trusted) distrust(path, "another user owns it");
  if ((status.st_mode & forbidden) != 0) distrust(path, "other users can write to it");
}

void make_folder(const fs::path& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) == 0) {
    if (mode == team_folder) chmod(path.c_str(), mode);  // past the umask
  } else if (errno != EEXIST && errno != ENOENT) {       // a `clear` may have taken its parent
    fail_on_file("create", path, errno);
  }
}

void make_private_folders(const fs::path& path) {
  if (folder_status(path)) return;
  make_private_folders(path.parent_path());
  make_folder(path, private_folder);
}

std::optional<StoredFile> parse_name(std::string_view name) {
  StoredFile file;
  const std::size_t digits = 2 * file.name.digest.size();
  if (name.size() < digits) return std::nullopt;
  file.is_partial = name.substr(digits) == partial_suffix;
  if (!file.is_partial && name.substr(digits) != entry_suffix) return std::nullopt;
  for (std::size_t i = 0; i < digits; ++i) {
    const std::size_t digit = hex_digits.find(name[i]);
    if (digit == std::string_view::npos) return std::nullopt;
    file.name.digest[i / 2] = file.name.digest[i / 2] * hex_digits.size() + digit;
  }
  return file;
}

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

}  // namespace

DiskSettings disk_settings(const std::optional<fs::path>& cache_dir,
                           std::optional<std::uint64_t> cache_max_size) {
  constexpr std::uint64_t default_max_size = std::uint64_t{2} << 30U;
  if (cache_max_size == 0) throw OptionError("cache_max_size is 0, but must be above zero");
  const CompilerOptions given{.cache_dir = cache_dir, .cache_max_size = cache_max_size};
  const std::uint64_t max_size =
      setting(given, &CompilerOptions::cache_max_size).value.value_or(default_max_size);

  const std::optional<fs::path> chosen = setting(given, &CompilerOptions::cache_dir).value;
  if (!chosen) return {default_folder(), max_size, true};
  if (chosen->empty()) return {{}, max_size, false};
  std::error_code error;
  fs::path folder = fs::absolute(*chosen, error);  // the host may change its working folder
  if (error) {
    throw OptionError(formatted("the cache folder {} is relative to a missing working folder",
                                in_quotes(chosen->string())));
  }
  return {std::move(folder), max_size, false};
}

void fail_on_file(std::string_view action, const std::string& path, int cause) {
  throw IoError(formatted("cannot {} {}: {}", action, in_quotes(path), system_message(cause)));
}

DiskLayout::DiskLayout(DiskSettings settings)
    : settings_(std::move(settings)), root_(settings_.folder / "wavejit-v1") {}

std::uint64_t DiskLayout::size_on_disk(std::uint64_t file_size) {
  constexpr std::uint64_t block_size = 4096;
  return (file_size + block_size - 1) / block_size * block_size;
}

std::string DiskLayout::shard_path(unsigned shard) const { return root_ + '/' + hex_digits[shard]; }

bool DiskLayout::holds(const std::filesystem::path& path) const {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::weakly_canonical(path, error).parent_path();
  return std::filesystem::equivalent(folder, root_, error) ||
         std::filesystem::equivalent(folder.parent_path(), root_, error);
}

std::string DiskLayout::path_of(const Key& name, bool is_partial) const {
  return (shard_path(shard_of(name)) + '/' + name.hex())
      .append(is_partial ? partial_suffix : entry_suffix);
}

std::optional<mode_t> DiskLayout::inspect() const {
  const auto folder = folder_status(settings_.folder);
  if (!folder) return std::nullopt;
  const uid_t user = geteuid();
  if (settings_.is_default)
    check_trust(settings_.folder, *folder, folder->st_uid == user, S_IWGRP | S_IWOTH);

  const auto root = folder_status(root_);
  if (!root) return std::nullopt;
  if (settings_.is_default) {
    check_trust(root_, *root, root->st_uid == user, S_IWGRP | S_IWOTH);
    return private_file;
  }
  // To name a folder is to trust its owner, but not all who may add to it: it could be /tmp.
  const bool for_team = is_for_team(*folder);
  check_trust(root_, *root,
              for_team || root->st_uid == user || root->st_uid == folder->st_uid ||
                  root->st_uid == 0,
              S_IWOTH);
  return for_team ? team_file : private_file;
}

mode_t DiskLayout::create(unsigned shard) const {
  std::optional<mode_t> mode = inspect();
  if (!mode) {
    make_private_folders(settings_.folder);
    const auto folder = folder_status(settings_.folder);
    const bool for_team = !settings_.is_default && folder && is_for_team(*folder);
    make_folder(root_, for_team ? team_folder : private_folder);
    mode = inspect();
  }
  if (!mode) fail_on_file("create", root_, ENOENT);
  make_folder(shard_path(shard), mode == team_file ? team_folder : private_folder);
  return *mode;
}

void DiskLayout::list(unsigned shard, std::vector<StoredFile>& files) const {
  const std::string path = shard_path(shard);
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ESTALE) return;
    fail_on_file("read", path, errno);
  }
  const std::unique_ptr<DIR, CloseFolder> folder(fdopendir(descriptor));
  if (!folder) {
    close(descriptor);
    fail_on_file("read", path, ENOMEM);
  }
  // readdir is safe on a stream that one thread owns
  while (const dirent* item = readdir(folder.get())) {
    std::optional<StoredFile> file = parse_name(item->d_name);
    struct stat status{};
    if (!file || shard_of(file->name) != shard ||
        fstatat(dirfd(folder.get()), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
      continue;
    file->size = size_on_disk(status.st_size);
    file->last_use += std::chrono::seconds(status.st_mtim.tv_sec) +
                      std::chrono::nanoseconds(status.st_mtim.tv_nsec);
    files.push_back(*file);
  }
}

void DiskLayout::remove_skeleton() const {
  for (unsigned shard = 0; shard < shard_count; ++shard) rmdir(shard_path(shard).c_str());
  unlink(usage_path().c_str());
  unlink(leases_path().c_str());
  rmdir(root_.c_str());
}

}  // namespace wavejit::cache
