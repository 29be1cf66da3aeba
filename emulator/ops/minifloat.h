// The number formats of AMD's conversion and matrix instructions.
#pragma once

#include <cstdint>

namespace wavejit::emulator {

enum class Format : std::uint8_t {
  f16,
  bf16,
  fp8,       // E4M3, as the OCP defines it
  bf8,       // E5M2
  fp8_fnuz,  // E4M3 with no infinity and no negative zero, on gfx942
  bf8_fnuz,
  fp6,  // E2M3
  bf6,  // E3M2
  fp4,  // E2M1
  // The rest are for matrices alone.
  f32,
  xf32,
  f64,
  i8,
  u8,
  i4,
  u4,
};

constexpr unsigned bits_of(Format format) {
  switch (format) {
  case Format::f64: return 64;
  case Format::f32:
  case Format::xf32: return 32;
  case Format::f16:
  case Format::bf16: return 16;
  case Format::fp6:
  case Format::bf6: return 6;
  case Format::fp4:
  case Format::i4:
  case Format::u4: return 4;
  default: return 8;
  }
}

enum class Rounding : std::uint8_t { nearest_even, up, down, toward_zero, stochastic };

float decode_minifloat(std::uint32_t bits, Format format);

/// With `saturate`, too large a value becomes the largest finite one. `seed` is the fraction of the
/// last place that stochastic rounding adds.
std::uint32_t encode_minifloat(double value, Format format,
                               Rounding rounding = Rounding::nearest_even, bool saturate = false,
                               std::uint32_t seed = 0);

}  // namespace wavejit::emulator
