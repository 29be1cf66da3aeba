// Which lane each cross-lane instruction reads.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace wavejit::emulator {

/// The lane that a DPP control reads for `lane`, if there is one.
std::optional<unsigned> dpp_source(unsigned control, unsigned lane, unsigned wave_size);

/// Whether DPP's row and bank masks let `lane` write its result.
inline bool dpp_writes(unsigned row_mask, unsigned bank_mask, unsigned lane) {
  return (row_mask >> lane / 16 & bank_mask >> lane / 4 % 4 & 1) != 0;
}

inline unsigned dpp8_source(unsigned selectors, unsigned lane) {
  return (lane & ~7U) | (selectors >> (lane & 7) * 3 & 7);
}

/// For `ds_swizzle_b32`.
unsigned swizzle_source(unsigned pattern, unsigned lane);

/// 16 lanes have loaded rows of 16 elements, one after another, and get a column each.
std::uint64_t transposed_column(std::span<const std::uint64_t, 16> loaded, unsigned lane,
                                unsigned bits);

}  // namespace wavejit::emulator
