#include "python/src/interrupt.h"

#include "python/src/binding.h"

#include <unistd.h>

namespace wavejit::python {
namespace {

using Clock = std::chrono::steady_clock;

/// Taking the GIL may mean waiting for another thread.
constexpr std::chrono::milliseconds time_between_looks{50};

struct SignalWatch {
  /// Runs the handlers of the signals that have come, and says whether one raised.
  bool look() {
    if (Clock::now() - last_look < time_between_looks) return false;
    if (gettid() == getpid()) {  // Python runs handlers only in its main thread
      const py::gil_scoped_acquire gil;
      try {
        deliver_messages();
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      } catch (const py::error_already_set& error) {
        raised = error;
      }
    }
    last_look = Clock::now();
    return raised.has_value();
  }

  Clock::time_point last_look = Clock::now();
  std::optional<py::error_already_set> raised;
};

}  // namespace

void launch_interruptibly(const std::function<void()>& launch) {
  SignalWatch watch;
  try {
    without_gil([&] {
      const StopScope scope([&watch] { return watch.look(); });
      launch();
    });
  } catch (const Error& error) {
    if (!watch.raised) throw;
    watch.raised->value().attr("__cause__") = to_python(error);
  }
  if (watch.raised) throw *std::move(watch.raised);
}

}  // namespace wavejit::python
