#pragma once

#include <chrono>
#include <optional>

namespace wavejit {

/// A time that an option gives in seconds. Unset unless it is above zero, and a clock can hold it.
inline std::optional<std::chrono::milliseconds> from_seconds(double seconds) {
  if (!(seconds > 0 && seconds <= 1e9)) return {};
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

}  // namespace wavejit
