#pragma once

#include <chrono>
#include <utility>

namespace wavejit {

using Clock = std::chrono::steady_clock;

class Stopwatch {
public:
  [[nodiscard]] Clock::time_point start() const { return start_; }
  [[nodiscard]] double elapsed_ms() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }
  /// Returns the time so far, and starts again.
  double lap_ms() { return std::exchange(*this, {}).elapsed_ms(); }

private:
  Clock::time_point start_ = Clock::now();
};

}  // namespace wavejit
