#pragma once

#include "support/hash.h"

#include <chrono>
#include <unordered_map>

namespace wavejit::cache {

/// The leases that this process has been refused, and since when. Thread-safe.
class Waits {
public:
  using Clock = std::chrono::steady_clock;

  explicit Waits(Clock::duration patience = std::chrono::seconds(30)) : patience_(patience) {}

  /// Notes a refusal. False once the wait has been so long that the holder may be stopped or hung.
  bool keep_waiting(const Key& key);
  /// A thousand ranks may wait for one unit, so the longer the wait, the less often each asks.
  bool may_ask_server(const Key& key);
  /// True once after each refusal, which has said all that the server would.
  bool take_refusal(const Key& key);
  void end(const Key& key);

private:
  struct Wait {
    Clock::time_point first_refusal;
    Clock::time_point last_refusal;
    Clock::time_point next_question;
    bool is_fresh = false;
  };

  Clock::duration patience_;
  std::unordered_map<Key, Wait, KeyHasher> waits_;
  Clock::time_point next_sweep_;
};

}  // namespace wavejit::cache
