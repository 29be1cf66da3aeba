#include "python/src/interrupt.h"

#include "python/src/binding.h"
#include "support/thread_id.h"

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
    if (thread_id() == getpid()) {  // Python runs handlers only in its main thread
      const PyGILState_STATE state = PyGILState_Ensure();
      try {
        deliver_messages();
        checked(PyErr_CheckSignals());
      } catch (const Raised& error) {
        raised = error;
      }
      PyGILState_Release(state);
    }
    last_look = Clock::now();
    return raised.has_value();
  }

  Clock::time_point last_look = Clock::now();
  std::optional<Raised> raised;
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
    PyException_SetCause(watch.raised->exception().get(), exception_for(error).release());
  }
  if (watch.raised) throw Raised(*watch.raised);
}

}  // namespace wavejit::python
