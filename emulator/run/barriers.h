// The barrier of one workgroup. As on a GPU, it counts waves and not lanes, and waits for no wave
// that has ended.
#pragma once

#include "emulator/check/lds_shadow.h"

#include <cstdint>
#include <vector>

namespace wavejit::emulator {

class Barriers {
public:
  /// For the next workgroup. `shadow` learns which waves are ordered, and may be null.
  void start(unsigned waves, LdsShadow* shadow);

  /// Whether no other wave has signalled the round that this one signals next.
  [[nodiscard]] bool is_first(unsigned wave) const;
  /// These two return whether every wave has now signalled one more round.
  bool signal(unsigned wave);
  bool end(unsigned wave);

  void wait(unsigned wave) { ++waves_[wave].waits; }
  [[nodiscard]] bool blocks(unsigned wave) const { return waves_[wave].waits > rounds_; }
  /// The wave is not blocked, and is about to run.
  void resume(unsigned wave) {
    Wave& own = waves_[wave];
    if (shadow_ && own.passed < own.waits) shadow_->pass(wave, ++own.passed);
  }

private:
  struct Wave {
    std::uint64_t signals = 0;
    std::uint64_t waits = 0;
    std::uint64_t passed = 0;
    bool ended = false;
  };

  bool count_rounds();

  std::vector<Wave> waves_;
  LdsShadow* shadow_ = nullptr;
  std::uint64_t rounds_ = 0;  // that every wave has signalled
};

inline constexpr const char* barrier_deadlock =
    "barrier deadlock: every wave waits for a signal that another has not given";

}  // namespace wavejit::emulator
