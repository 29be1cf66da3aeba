#include "tools/files.h"

#include <wavejit/error.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>

namespace wavejit::cli {
namespace {

[[noreturn]] void fail(const std::string& action, const std::string& name, int cause) {
  throw IoError("cannot " + action + " '" + name + "': " + std::strerror(cause));
}

/// A parent may hand over a pipe that does not block.
bool should_retry(int descriptor, short event) {
  pollfd wanted{.fd = descriptor, .events = event};
  return errno == EINTR || (errno == EAGAIN && poll(&wanted, 1, -1) >= 0);
}

/// Returns 0 or an `errno` value.
int read_all(int descriptor, std::string& bytes, std::uint64_t max_size) {
  struct stat status{};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  if (regular && std::cmp_greater(status.st_size, max_size)) return EFBIG;
  bytes.resize(regular ? status.st_size + 1 : 1U << 16U);
  for (std::size_t size = 0; size <= max_size;) {
    if (size == bytes.size()) bytes.resize(std::min<std::uint64_t>(2 * size, max_size + 1));
    const ssize_t count = read(descriptor, bytes.data() + size, bytes.size() - size);
    if (count < 0 && !should_retry(descriptor, POLLIN)) return errno;
    if (count > 0) size += count;
    if (count == 0) {
      bytes.resize(size);
      return 0;
    }
  }
  return EFBIG;
}

void write_and_close(int file, std::string_view bytes, const std::string& name) {
  if (file < 0) fail("write", name, errno);
  int cause = write_all(file, bytes) ? 0 : errno;
  if (close(file) != 0 && cause == 0) cause = errno;  // NFS reports a full disk only here
  if (cause != 0) fail("write", name, cause);
}

/// Also to a file that does not exist yet.
std::filesystem::path follow_links(const std::filesystem::path& path) {
  std::filesystem::path target = path;
  for (int hops = 0; hops < 40; ++hops) {
    std::error_code not_a_link;
    const auto next = std::filesystem::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  fail("write", path, ELOOP);
}

}  // namespace

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && !should_retry(descriptor, POLLOUT)) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

std::string read_input(const std::string& path, std::uint64_t max_size) {
  const int file = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) fail("read", input_name(path), errno);
  std::string bytes;
  const int cause = read_all(file, bytes, max_size);
  close(file);
  if (cause == EFBIG)
    throw LimitError("'" + input_name(path) + "' is too large: the limit is " +
                     std::to_string(max_size >> 20U) + " MiB");
  if (cause != 0) fail("read", input_name(path), cause);
  return bytes;
}

std::string input_name(const std::string& path) { return path == "-" ? "<stdin>" : path; }

std::optional<FileIdentity> identity_of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

Outputs::~Outputs() {
  for (const Pending& file : pending_) unlink(file.temporary.c_str());
}

void Outputs::add(const std::filesystem::path& path, std::string_view bytes) {
  if (path == "-") return write_and_close(dup(STDOUT_FILENO), bytes, "<stdout>");
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode))
    return write_and_close(open(path.c_str(), O_WRONLY | O_CLOEXEC), bytes, path);

  std::filesystem::path target = follow_links(path);
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  std::filesystem::path temporary =
      target.parent_path() / (".wavejit-" + std::to_string(getpid()) + "-" + std::to_string(now));
  const int file = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) fail("write", path, errno);
  pending_.push_back({std::move(temporary), std::move(target)});
  if (exists) fchmod(file, existing.st_mode & ACCESSPERMS);
  write_and_close(file, bytes, path);
}

void Outputs::commit() {
  for (const Pending& file : pending_)
    if (rename(file.temporary.c_str(), file.target.c_str()) != 0) fail("write", file.target, errno);
  pending_.clear();
}

void make_folder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail("make the folder", path, error.value());
}

}  // namespace wavejit::cli
