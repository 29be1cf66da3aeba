// How far two right runs of one kernel may differ, because its IR leaves something open.
#pragma once

#include "support/wire.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wavejit::emulator {

/// The types that the elements of a buffer may have, as bits. Floats come first.
enum class Element : std::uint8_t { f32, f16, bf16, f64, i32, i8, i16, i64 };

struct Leeway {
  /// Each allows what those before it do. At every level, any NaN equals any other.
  enum class Level : std::uint8_t {
    exact,
    zero_sign,    ///< A zero may have either sign.
    approximate,  ///< Floats may be rounded differently, and an integer made from one be off by 1.
    unordered,    ///< It depends on the order of atomics, on a clock or on an address.
  };

  Level level = Level::exact;
  std::uint8_t precision = 53;  ///< The bits in the narrowest type that was approximated.
  std::uint8_t elements = 0;

  static constexpr std::uint8_t bit(Element element) {
    return 1U << static_cast<unsigned>(element);
  }
  Leeway& operator|=(const Leeway& other) {
    level = std::max(level, other.level);
    precision = std::min(precision, other.precision);
    elements |= other.elements;
    return *this;
  }
  bool operator==(const Leeway&) const = default;

  WAVEJIT_FIELDS(level, precision, elements)
};

/// Of what one kernel stores.
struct Leeways {
  std::vector<Leeway> arguments;
  Leeway variables;
  std::optional<Leeway> anywhere;  ///< Set if it stores through a pointer of unknown origin.

  WAVEJIT_FIELDS(arguments, variables, anywhere)
};

/// Describes the first element in which the two results differ by more than the leeway, if any
/// does. `before` is what the memory held before the launch.
std::optional<std::string> first_difference(std::span<const std::byte> before,
                                            std::span<const std::byte> of_ir,
                                            std::span<const std::byte> of_code,
                                            const Leeway& leeway);

}  // namespace wavejit::emulator
