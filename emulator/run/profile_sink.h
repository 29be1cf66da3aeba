#pragma once

#include "support/fork_gate.h"

#include <wavejit/profile.h>

#include <map>
#include <tuple>
#include <utility>

namespace wavejit::emulator {

/// A device's counts, over all of its launches. Thread-safe.
class ProfileSink {
public:
  void add(const ProfileLine& line) {
    const std::scoped_lock lock(mutex_);
    lines_[{line.kernel, line.file, line.line}] += line.counts;
  }

  Profile take() {
    const std::scoped_lock lock(mutex_);
    Profile profile;
    for (const auto& [place, counts] : std::exchange(lines_, {}))
      profile.lines.push_back({std::get<0>(place), std::get<1>(place), std::get<2>(place), counts});
    return profile;
  }

private:
  ForkSafeMutex mutex_;
  std::map<std::tuple<std::string, std::string, std::uint32_t>, ProfileCounts> lines_;
};

}  // namespace wavejit::emulator
