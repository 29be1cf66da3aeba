#pragma once

#include "jit/cache/fork_safety.h"

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <string>

namespace wavejit::cache {

/// A lock on one byte of a file, against other processes and other `FileLock`s in this one.
/// The system ends it when its process dies.
class FileLock {
public:
  enum class Outcome {
    locked,
    busy,
    unavailable,  ///< The file cannot be opened, or its file system has no locks.
  };

  /// Opens the file, and creates it with `mode` if it is missing. Leaves the cause in `errno`.
  FileLock(const std::string& path, mode_t mode);
  FileLock(FileLock&&) noexcept = default;
  FileLock& operator=(FileLock&&) noexcept = default;
  ~FileLock();

  /// Never waits past `patience`, since the holder may be a stopped process.
  Outcome acquire(std::uint64_t byte, std::chrono::milliseconds patience = {});

  /// -1 if the file could not be opened.
  [[nodiscard]] int descriptor() const { return file_.get(); }

private:
  UninheritedDescriptor file_;
};

}  // namespace wavejit::cache
