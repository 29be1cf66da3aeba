#pragma once

#include "support/hash.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace wavejit {

/// Work in progress by key, so that all who want the same thing at once share it. Thread-safe.
template <class Outcome>
class Flights {
public:
  struct Waiter {
    /// False once it has lost interest, for good. It is called under this table's lock.
    std::function<bool()> wants;
    /// `first` is true for the waiter who caused the work.
    std::function<void(const Outcome&, bool first)> receive;
  };
  class Flight {
    friend Flights;
    Key key_;
    std::vector<Waiter> waiters_;
  };

  /// Returns a flight if the caller must do the work, and null if it is under way.
  std::shared_ptr<Flight> join(const Key& key, Waiter waiter) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Flight>& flight = flights_[key];
    const bool is_new = !flight;
    if (is_new) flight = std::make_shared<Flight>();
    flight->key_ = key;
    flight->waiters_.push_back(std::move(waiter));
    return is_new ? flight : nullptr;
  }

  /// Once this is false the flight is over, and a new waiter starts another.
  bool still_wanted(Flight& flight) {
    std::vector<Waiter> dropped;  // destroyed after the lock is released
    const std::scoped_lock lock(mutex_);
    if (std::ranges::any_of(flight.waiters_, [](const Waiter& it) { return it.wants(); }))
      return true;
    dropped = close(flight);
    return false;
  }

  void finish(Flight& flight, const Outcome& outcome) {
    std::unique_lock lock(mutex_);
    const std::vector<Waiter> waiters = close(flight);
    lock.unlock();
    for (const Waiter& waiter : waiters) waiter.receive(outcome, &waiter == waiters.data());
  }

private:
  std::vector<Waiter> close(Flight& flight) {
    if (!flight.waiters_.empty()) flights_.erase(flight.key_);
    return std::exchange(flight.waiters_, {});
  }

  std::mutex mutex_;
  std::unordered_map<Key, std::shared_ptr<Flight>, KeyHasher> flights_;
};

}  // namespace wavejit
