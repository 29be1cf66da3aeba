#include "emulator/ops/minifloat.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace wavejit::emulator {
namespace {

enum class Specials : std::uint8_t { ieee, nan_on_top, nan_for_negative_zero, none };

struct Encoding {
  int mantissa_bits;
  int bias;
  std::uint32_t largest;  // the code of the largest finite value
  Specials specials;
};

// In the order of Format.
constexpr std::array<Encoding, 9> encodings{{
    {10, 15, 0x7bff, Specials::ieee},
    {7, 127, 0x7f7f, Specials::ieee},
    {3, 7, 0x7e, Specials::nan_on_top},
    {2, 15, 0x7b, Specials::ieee},
    {3, 8, 0x7f, Specials::nan_for_negative_zero},
    {2, 16, 0x7f, Specials::nan_for_negative_zero},
    {3, 1, 0x1f, Specials::none},
    {2, 3, 0x1f, Specials::none},
    {1, 1, 0x7, Specials::none},
}};

}  // namespace

float decode_minifloat(std::uint32_t bits, Format format) {
  const Encoding& encoding = encodings[static_cast<unsigned>(format)];
  const std::uint32_t sign_bit = 1U << (bits_of(format) - 1);
  const std::uint32_t code = bits & (sign_bit - 1);
  const bool negative = (bits & sign_bit) != 0;

  float magnitude = std::numeric_limits<float>::quiet_NaN();
  if (encoding.specials == Specials::nan_for_negative_zero && negative && code == 0)
    return magnitude;
  if (code <= encoding.largest) {
    const int exponent = std::max(static_cast<int>(code >> encoding.mantissa_bits), 1);
    const auto units = static_cast<float>(code - ((exponent - 1) << encoding.mantissa_bits));
    magnitude = std::ldexp(units, exponent - encoding.bias - encoding.mantissa_bits);
  } else if (encoding.specials == Specials::ieee && code == encoding.largest + 1) {
    magnitude = std::numeric_limits<float>::infinity();
  }
  return negative ? -magnitude : magnitude;
}

std::uint32_t encode_minifloat(double value, Format format, Rounding rounding, bool saturate,
                               std::uint32_t seed) {
  const Encoding& encoding = encodings[static_cast<unsigned>(format)];
  const std::uint32_t sign_bit = 1U << (bits_of(format) - 1);
  const std::uint32_t sign = std::signbit(value) ? sign_bit : 0;
  const bool unsigned_zero = encoding.specials == Specials::nan_for_negative_zero;
  const std::uint32_t nan = unsigned_zero ? sign_bit : sign | (sign_bit - 1);
  const std::uint32_t largest = sign | encoding.largest;
  // Past the largest value lies infinity, or NaN where there is none, or nothing at all.
  std::uint32_t beyond = unsigned_zero ? nan : largest + 1;
  if (saturate || encoding.specials == Specials::none) beyond = largest;

  if (std::isnan(value)) return nan;
  if (std::isinf(value)) return beyond;
  if (value == 0) return unsigned_zero ? 0 : sign;

  const int exponent = std::max(std::ilogb(value), 1 - encoding.bias);
  const double exact = std::ldexp(std::fabs(value), encoding.mantissa_bits - exponent);
  auto units = static_cast<std::uint32_t>(exact);
  const double rest = exact - units;
  const bool outward = rounding == (sign ? Rounding::down : Rounding::up);
  bool truncates = false;
  if (rounding == Rounding::nearest_even) {
    units += rest > 0.5 || (rest == 0.5 && units % 2 == 1);
  } else if (rounding == Rounding::stochastic) {
    units += rest + seed * 0x1p-32 >= 1;
  } else if (outward) {
    units += rest > 0;
  } else {
    truncates = true;
  }

  const std::uint32_t code = ((exponent + encoding.bias - 1) << encoding.mantissa_bits) + units;
  if (code > encoding.largest) return truncates ? largest : beyond;
  return code == 0 && unsigned_zero ? 0 : sign | code;
}

}  // namespace wavejit::emulator
