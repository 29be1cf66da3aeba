#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace wavejit {

/// A whole number whose magnitude fits in 64 bits.
struct WholeNumber {
  std::uint64_t magnitude = 0;
  bool negative = false;
};

enum class RealFormat { f16, bf16, f32, f64 };

/// The format of an IR type such as `float`; unset for any other kind of type.
std::optional<RealFormat> real_format_of(std::string_view type);
/// The width of an IR type such as `i32`; unset for any other kind of type.
std::optional<unsigned> integer_bits_of(std::string_view type);

/// Each fills `slot`, little-endian, or returns false if the number is out of the type's range.
/// An integer may use the signed or the unsigned range; a real is rounded to nearest.
bool encode_integer(WholeNumber number, unsigned bits, std::span<std::byte> slot);
bool encode_real(WholeNumber number, RealFormat format, std::span<std::byte> slot);
bool encode_real(double number, RealFormat format, std::span<std::byte> slot);

}  // namespace wavejit
