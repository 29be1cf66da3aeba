#pragma once

#include "support/fork_gate.h"

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace wavejit::c_api {

/// The bytes that a C caller has named, for options that are only text. Thread-safe.
class LibrariesInMemory {
public:
  void set(const std::string& name, std::string bytes) {
    const std::scoped_lock lock(mutex_);
    by_name_[name] = std::move(bytes);
  }

  std::optional<std::string> find(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? std::optional(found->second) : std::nullopt;
  }

private:
  ForkSafeMutex mutex_;
  std::map<std::string, std::string, std::less<>> by_name_;
};

}  // namespace wavejit::c_api
