#pragma once

#include "support/log.h"

#include <atomic>
#include <memory>
#include <string_view>
#include <utility>

namespace wavejit::cache {

/// One warning for a tier's first failure, and a debug message for each later one. Copies count
/// together.
class FailureLog {
public:
  explicit FailureLog(Log log) : log_(std::move(log)) {}

  void report(std::string_view cause) const {
    const LogLevel level = has_warned_->exchange(true) ? LogLevel::debug : LogLevel::warn;
    if (log_.enabled(level)) log_.write(level, formatted("{}; compiles go on regardless", cause));
  }

private:
  Log log_;
  std::shared_ptr<std::atomic<bool>> has_warned_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace wavejit::cache
