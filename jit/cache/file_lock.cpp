#include "jit/cache/file_lock.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <thread>

namespace wavejit::cache {
namespace {

int open_or_create(const std::string& path, mode_t mode) {
  constexpr int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  int file = open(path.c_str(), flags);
  if (file >= 0 || errno != ENOENT) return file;
  file = open(path.c_str(), flags | O_CREAT, mode);
  if (file >= 0) fchmod(file, mode);  // past the umask
  return file;
}

bool set_lock(int file, short type, off_t start, off_t length) {
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = start;
  range.l_len = length;
  return fcntl(file, F_OFD_SETLK, &range) == 0;
}

}  // namespace

FileLock::FileLock(const std::string& path, mode_t mode)
    : file_([&] { return open_or_create(path, mode); }) {}

FileLock::~FileLock() {
  // Closing is not enough while a child that is being spawned holds a copy of the descriptor.
  if (file_) set_lock(file_.get(), F_UNLCK, 0, 0);
}

FileLock::Outcome FileLock::acquire(std::uint64_t byte, std::chrono::milliseconds patience) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  const auto start = static_cast<off_t>(byte >> 2U);  // offsets are signed
  for (auto pause = 10us;; pause = std::min<std::chrono::microseconds>(2 * pause, 2ms)) {
    if (set_lock(file_.get(), F_WRLCK, start, 1)) return Outcome::locked;
    if (errno != EAGAIN && errno != EACCES && errno != EINTR) return Outcome::unavailable;
    if (std::chrono::steady_clock::now() >= deadline) return Outcome::busy;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace wavejit::cache
