#pragma once

#include <functional>
#include <optional>
#include <string_view>

namespace wavejit {

enum class LogLevel { trace, debug, info, warn, error, off };

struct LogOptions {
  /// Unset: `WAVEJIT_LOG`, else `warn` if there is a sink, else `off`.
  std::optional<LogLevel> level{};
  /// Receives each message, on any thread, one at a time. Unset: standard error.
  std::function<void(LogLevel, std::string_view)> sink{};
};

}  // namespace wavejit
