// Passes values between the lanes that have met at a site.
#pragma once

#include "emulator/lanes/abi.h"

#include <cstdint>
#include <span>

namespace wavejit::emulator {

/// What a lane brings to a site, in the order that `WaveOp` lists, and what it takes away.
struct LaneValues {
  std::uint64_t value;
  std::array<std::uint32_t, 3> more;
  std::uint64_t result;
  std::uint32_t* kept;
};

/// Sets the result of each lane in the mask `active`. `lanes` is the whole wave.
void exchange(const Site& site, std::uint64_t active, std::span<LaneValues> lanes);

}  // namespace wavejit::emulator
