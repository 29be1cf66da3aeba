// How the sources of a vector instruction reach its row, and how its result reaches a register.
#pragma once

#include "emulator/isa/instruction.h"

#include <array>

namespace wavejit::emulator::isa {

/// Room for a 64-bit value in each lane.
struct alignas(64) Rows {
  std::array<u32, 2 * row> words;

  u32* data() { return words.data(); }
};

/// Some of the bits of a register.
struct Field {
  std::uint8_t shift = 0;
  std::uint8_t width = 32;
};

/// The lane that each lane reads its first source from.
struct LanePattern {
  static constexpr std::int8_t none = -1;

  std::array<std::int8_t, row> sources;
  u64 writes = ~u64{0};
  bool reads_inactive = false;
  bool reads_zero = false;  ///< In place of a missing source. Otherwise the lane writes nothing.
};

/// Nothing unless the instruction has DPP.
std::optional<LanePattern> take_lane_pattern(Statement& statement, unsigned wave_size);
/// SDWA's choice of a byte or a word.
std::optional<Field> take_field(Statement& statement, StringRef name);

struct Source {
  Operand operand;
  char type = 'u';
  Field field;
  /// Of a pair: where each of its halves comes from, and the signs to flip.
  std::array<std::uint8_t, 2> pair_shifts{0, 16};
  u32 pair_signs = 0;
  std::optional<LanePattern> pattern;
  std::uint8_t index_bit = 0;  ///< The bit of M0 that makes its number relative, in that mode.
};

struct Destination {
  enum class Rest : std::uint8_t { zero, sign, keep };

  Operand operand;
  char type = 'u';
  Field field;
  Rest rest = Rest::zero;  ///< What the other bits of the register become.
  bool clamps = false;
  float factor = 1;
};

constexpr bool is_wide(char type) {
  return type == 'U' || type == 'I' || type == 'd' || type == 'c';
}
constexpr bool is_narrow(char type) {
  return type == 'w' || type == 's' || type == 'h' || type == 'b' || type == 'k';
}
constexpr bool is_float(char type) {
  return type == 'f' || type == 'd' || type == 'h' || type == 'b';
}

/// Returns the values, which may lie in `spare`. Clears the `lanes` that DPP keeps from writing.
const u32* fetch(const Source& source, const Wave& wave, Rows& spare, u64& lanes);
/// Uses `values` up.
void deliver(const Destination& destination, Rows& values, u64 lanes, Wave& wave);

}  // namespace wavejit::emulator::isa
