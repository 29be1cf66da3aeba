#pragma once

#include "support/log.h"
#include "support/stopwatch.h"

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>

namespace wavejit {

/// False for a file that holds anything but a trace: it may be an input, and must not be lost.
bool can_take_trace(const std::filesystem::path& path);

/// Spans in the JSON format that Perfetto opens. Thread-safe.
class Trace {
public:
  /// An empty path turns it off.
  Trace(std::filesystem::path path, Log log) : path_(std::move(path)), log_(std::move(log)) {}

  /// A span on this thread. `subject` is the input or kernel that it worked on.
  void add(std::string_view stage, std::string_view subject, Clock::time_point start,
           double duration_ms);
  /// Adds the spans so far to the file, which is valid JSON afterwards. A failure is one warning.
  void flush();

private:
  std::filesystem::path path_;
  Log log_;
  std::mutex mutex_;
  std::string events_;
  bool failed_ = false;
};

}  // namespace wavejit
