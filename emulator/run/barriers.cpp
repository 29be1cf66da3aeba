#include "emulator/run/barriers.h"

#include <algorithm>
#include <utility>

namespace wavejit::emulator {

void Barriers::start(unsigned waves, LdsShadow* shadow) {
  waves_.assign(waves, {});
  shadow_ = shadow;
  rounds_ = 0;
}

bool Barriers::is_first(unsigned wave) const {
  return std::ranges::none_of(
      waves_, [&](const Wave& other) { return other.signals > waves_[wave].signals; });
}

bool Barriers::signal(unsigned wave) {
  ++waves_[wave].signals;
  if (shadow_) shadow_->arrive(wave, waves_[wave].signals);
  return count_rounds();
}

bool Barriers::end(unsigned wave) {
  waves_[wave].ended = true;
  if (shadow_) shadow_->arrive(wave, waves_[wave].signals + 1);
  return count_rounds();
}

bool Barriers::count_rounds() {
  std::uint64_t rounds = UINT64_MAX;
  for (const Wave& wave : waves_)
    if (!wave.ended) rounds = std::min(rounds, wave.signals);
  return std::exchange(rounds_, rounds) != rounds;
}

}  // namespace wavejit::emulator
