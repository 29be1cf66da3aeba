// Between the recording HIP library's streams and memory, and its modules.
#pragma once

#include "tests/runtime/recording/core.h"

#include <hip/hip_runtime_api.h>

#include <deque>
#include <memory>
#include <set>

namespace wavejit::recording {

inline constexpr int lds_bytes = 65536;
inline constexpr int compute_units = 104;
inline thread_local int current_gpu = 0;
inline thread_local hipError_t last_error = hipSuccess;

struct Queue {
  int gpu = 0;
  bool blocking = true;
  bool capturing = false;
  std::deque<std::function<void()>> work;
  std::set<void*> captured_memory{};

  void step() {
    const auto next = std::move(work.front());
    work.pop_front();
    next();
  }
  void drain() {
    while (!work.empty()) step();
  }
};

const std::shared_ptr<Queue>& queue_of(hipStream_t stream);
/// Whether a capture is under way. It forbids the caller's call, which also ruins the capture.
bool breaks_capture();

/// Runs one call. As in HIP 7, its error stays until somebody asks for it.
template <class Body>
hipError_t call(const char* function, Body body) {
  const Call scope(function);
  if (last_error != hipSuccess) violation(std::string("an error was left for ") + function);
  last_error = scope.injected != 0 ? static_cast<hipError_t>(scope.injected) : body();
  return last_error;
}

inline hipError_t broken(std::string rule) {
  violation(std::move(rule));
  return hipErrorInvalidValue;
}

}  // namespace wavejit::recording
