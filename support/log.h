#pragma once

#include "support/text.h"

#include <wavejit/log.h>

#include <memory>
#include <string_view>

namespace spdlog {
class logger;
}  // namespace spdlog

namespace wavejit {

/// A logger of our own, outside spdlog's global registry. Cheap to copy, thread-safe, never throws.
class Log {
public:
  /// Logs nothing.
  Log() = default;
  /// Throws `OptionError` if `WAVEJIT_LOG` is needed and unusable.
  explicit Log(const LogOptions& options);

  [[nodiscard]] bool enabled(LogLevel level) const { return level >= level_; }
  void write(LogLevel level, std::string_view message) const noexcept;

  template <class... Arguments>
  void debug(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) const {
    if (enabled(LogLevel::debug)) write(LogLevel::debug, formatted(pattern, arguments...));
  }
  template <class... Arguments>
  void info(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) const {
    if (enabled(LogLevel::info)) write(LogLevel::info, formatted(pattern, arguments...));
  }
  template <class... Arguments>
  void warn(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) const {
    if (enabled(LogLevel::warn)) write(LogLevel::warn, formatted(pattern, arguments...));
  }

private:
  LogLevel level_ = LogLevel::off;
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace wavejit
