#include "emulator/ops/lane_ops.h"

#include <bit>

namespace wavejit::emulator {

std::optional<unsigned> dpp_source(unsigned control, unsigned lane, unsigned wave_size) {
  const unsigned row = lane & ~15U;
  const unsigned column = lane & 15;
  const unsigned amount = control & 15;
  const auto only_if = [](bool exists, unsigned source) {
    return exists ? std::optional(source) : std::nullopt;
  };
  if (control < 0x100) return (lane & ~3U) | (control >> (lane & 3) * 2 & 3);  // quad_perm
  switch (control & ~15U) {
  case 0x100: return only_if(column + amount < 16, lane + amount);  // row_shl
  case 0x110: return only_if(column >= amount, lane - amount);      // row_shr
  case 0x120: return row | ((column - amount) & 15);                // row_ror
  case 0x150: return row | amount;                                  // row_share, row_newbcast
  case 0x160: return lane ^ amount;                                 // row_xmask
  default: break;
  }
  switch (control) {
  case 0x130: return only_if(lane + 1 < wave_size, lane + 1);  // wave_shl
  case 0x134: return (lane + 1) % wave_size;                   // wave_rol
  case 0x138: return only_if(lane > 0, lane - 1);              // wave_shr
  case 0x13c: return (lane + wave_size - 1) % wave_size;       // wave_ror
  case 0x140: return lane ^ 15;                                // row_mirror
  case 0x141: return lane ^ 7;                                 // row_half_mirror
  case 0x142: return only_if(row > 0, row - 1);                // row_bcast:15
  default: return only_if(lane >= 32, 31);                     // row_bcast:31
  }
}

unsigned swizzle_source(unsigned pattern, unsigned lane) {
  const unsigned mask = pattern & 31;
  const unsigned middle = pattern >> 5 & 31;
  unsigned source = 0;
  if (pattern >= 0xe000) {  // for an FFT
    for (unsigned bit = 0; bit < 5; ++bit) source |= (lane >> bit & 1) << (4 - bit);
    source = source >> std::popcount(mask) | (lane & mask);
  } else if (pattern >= 0xc000) {  // a rotation
    source = (lane & mask) | ((pattern & 0x400 ? lane - middle : lane + middle) & ~mask);
  } else if (pattern >= 0x8000) {  // within each four lanes
    source = (lane & ~3U) | (pattern >> (lane & 3) * 2 & 3);
  } else {
    source = ((lane & mask) | middle) ^ (pattern >> 10);
  }
  return (lane & 32) | (source & 31);
}

std::uint64_t transposed_column(std::span<const std::uint64_t, 16> loaded, unsigned lane,
                                unsigned bits) {
  const unsigned per_lane = 64 / bits;
  std::uint64_t column = 0;
  for (unsigned row = 0; row < per_lane; ++row) {
    const unsigned element = row * 16 + lane % 16;
    column |= (loaded[element / per_lane] >> element % per_lane * bits & ((1U << bits) - 1))
              << row * bits;
  }
  return column;
}

}  // namespace wavejit::emulator
