#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>

namespace wavejit {

/// A value that a forked child makes anew. The parent's is never touched there, not even destroyed:
/// its locks may be held by threads that the child does not have.
template <class Value>
class PerProcess {
public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    const Slot* slot = slot_.load();
    if (slot != nullptr && slot->owner == getpid()) delete slot;
  }

  /// Thread-safe. The arguments serve only if this process has no value yet.
  template <class... Arguments>
  Value& get(const Arguments&... arguments) {
    const pid_t self = getpid();
    Slot* current = slot_.load();
    if (current != nullptr && current->owner == self) return current->value;
    auto fresh = std::make_unique<Slot>(self, arguments...);
    return slot_.compare_exchange_strong(current, fresh.get()) ? fresh.release()->value
                                                               : current->value;
  }

private:
  struct Slot {
    template <class... Arguments>
    explicit Slot(pid_t process, const Arguments&... arguments)
        : owner(process), value(arguments...) {}
    pid_t owner;
    Value value;
  };

  std::atomic<Slot*> slot_ = nullptr;
};

}  // namespace wavejit
