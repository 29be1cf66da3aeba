#include "support/files.h"

#include "support/text.h"
#include "support/thread_id.h"

#include <wavejit/error.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace wavejit {
namespace {

[[noreturn]] void fail(std::string_view action, const std::filesystem::path& path, int cause) {
  throw IoError(
      formatted("cannot {} {}: {}", action, in_quotes(path.string()), system_message(cause)));
}

/// Also to a file that does not exist yet.
std::filesystem::path follow_links(const std::filesystem::path& path) {
  constexpr int most_links = 40;
  std::filesystem::path target = path;
  for (int links = 0; links < most_links; ++links) {
    std::error_code not_a_link;
    const auto next = std::filesystem::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  fail("write", path, ELOOP);
}

/// A parent may hand over a pipe that does not block.
bool should_retry(int descriptor, short event) {
  pollfd wanted{.fd = descriptor, .events = event};
  return errno == EINTR || (errno == EAGAIN && poll(&wanted, 1, -1) >= 0);
}

std::filesystem::path temporary_beside(const std::filesystem::path& path) {
  std::uint64_t random = 0;
  if (getrandom(&random, sizeof random, GRND_NONBLOCK) < 0) random = thread_id();
  return path.parent_path() / formatted(".wavejit-{:016x}.tmp", random);
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string system_message(int error_number) {
  return std::generic_category().message(error_number);
}

std::optional<FileIdentity> identity_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

std::optional<FileIdentity> identity_of(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

std::string read_file(const std::filesystem::path& path, std::uint64_t max_size) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail("read", path, errno);
  return read_all(file.get(), path, max_size);
}

std::string read_all(int descriptor, const std::filesystem::path& name, std::uint64_t max_size) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) fail("read", name, errno);

  constexpr std::size_t least_growth = 4096;
  std::string bytes;
  std::size_t used = 0;
  // One byte more than the stated size finds the end of the file without growing the buffer.
  for (std::size_t wanted = status.st_size + 1;; wanted = 2 * used + least_growth) {
    if (std::max<std::uint64_t>(used, status.st_size) > max_size) {
      throw LimitError(
          formatted("{} is too large: the limit is {} bytes", in_quotes(name.string()), max_size));
    }
    if (used == bytes.size()) bytes.resize(std::min<std::uint64_t>(wanted - 1, max_size) + 1);
    const ssize_t count = read(descriptor, bytes.data() + used, bytes.size() - used);
    if (count == 0) break;
    if (count < 0 && !should_retry(descriptor, POLLIN)) fail("read", name, errno);
    used += std::max<ssize_t>(count, 0);
  }
  bytes.resize(used);
  return bytes;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && !should_retry(descriptor, POLLOUT)) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

PendingFile::PendingFile(const std::filesystem::path& path, std::string_view bytes) {
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file || !write_all(file.get(), bytes)) fail("write", path, errno);
    return;
  }

  target_ = follow_links(path);
  temporary_ = temporary_beside(target_);
  const int file = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) fail("write", path, errno);
  if (exists) fchmod(file, existing.st_mode & ACCESSPERMS);
  int cause = write_all(file, bytes) ? 0 : errno;
  if (close(file) != 0 && cause == 0) cause = errno;  // NFS reports a full disk only here
  if (cause != 0) {
    unlink(temporary_.c_str());
    fail("write", path, cause);
  }
}

PendingFile::~PendingFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::commit() {
  if (!temporary_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0)
    fail("write", target_, errno);
  temporary_.clear();
}

void make_folder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail("make the folder", path, error.value());
}

std::vector<std::filesystem::path> expand_path(const std::filesystem::path& pattern) {
  if (std::error_code error; std::filesystem::exists(pattern, error)) return {pattern};
  if (pattern.native().find('*') == std::string::npos) return {};
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only tilde expansion is, and that is off
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::filesystem::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::filesystem::path library_folder() {
  static const std::filesystem::path folder = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<const void*>(&library_folder), &library);
    std::error_code error;
    auto path = std::filesystem::canonical(library.dli_fname ? library.dli_fname : "", error);
    if (error) path = std::filesystem::canonical("/proc/self/exe", error);
    return path.parent_path();
  }();
  return folder;
}

}  // namespace wavejit
