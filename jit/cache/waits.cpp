#include "jit/cache/waits.h"

#include "jit/cache/fork_safety.h"

#include <algorithm>
#include <utility>

namespace wavejit::cache {

using namespace std::chrono_literals;

bool Waits::keep_waiting(const Key& key) {
  const auto now = Clock::now();
  const auto lock = lock_state();
  if (now >= next_sweep_) {  // for waits that a hit or a cancellation ended
    std::erase_if(waits_, [&](const auto& wait) { return now - wait.second.last_refusal > 10s; });
    next_sweep_ = now + 1s;
  }
  Wait& wait = waits_.try_emplace(key, Wait{.first_refusal = now}).first->second;
  wait.last_refusal = now;
  wait.is_fresh = true;
  return now - wait.first_refusal < patience_;
}

bool Waits::may_ask_server(const Key& key) {
  const auto now = Clock::now();
  const auto lock = lock_state();
  const auto found = waits_.find(key);
  if (found == waits_.end()) return true;
  Wait& wait = found->second;
  if (now < wait.next_question) return false;
  wait.next_question = now + std::min<Clock::duration>((now - wait.first_refusal) / 4, 500ms);
  return true;
}

bool Waits::take_refusal(const Key& key) {
  const auto lock = lock_state();
  const auto found = waits_.find(key);
  return found != waits_.end() && std::exchange(found->second.is_fresh, false);
}

void Waits::end(const Key& key) {
  const auto lock = lock_state();
  waits_.erase(key);
}

}  // namespace wavejit::cache
