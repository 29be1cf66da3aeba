#include "runtime/number_format.h"

#include <llvm/ADT/APFloat.h>

namespace wavejit {
namespace {

using llvm::APFloat;

const llvm::fltSemantics& semantics_of(RealFormat format) {
  switch (format) {
  case RealFormat::f16: return APFloat::IEEEhalf();
  case RealFormat::bf16: return APFloat::BFloat();
  case RealFormat::f32: return APFloat::IEEEsingle();
  case RealFormat::f64: break;
  }
  return APFloat::IEEEdouble();
}

void write_bits(std::uint64_t bits, std::byte extension, std::span<std::byte> slot) {
  for (std::size_t i = 0; i < slot.size(); ++i)
    slot[i] = i < sizeof bits ? static_cast<std::byte>(bits >> (8 * i)) : extension;
}

bool write_real(const APFloat& value, APFloat::opStatus status, std::span<std::byte> slot) {
  if ((status & APFloat::opOverflow) != 0) return false;
  write_bits(value.bitcastToAPInt().getZExtValue(), std::byte{0}, slot);
  return true;
}

}  // namespace

std::optional<RealFormat> real_format_of(std::string_view type) {
  if (type == "half") return RealFormat::f16;
  if (type == "bfloat") return RealFormat::bf16;
  if (type == "float") return RealFormat::f32;
  if (type == "double") return RealFormat::f64;
  return std::nullopt;
}

std::optional<unsigned> integer_bits_of(std::string_view type) {
  llvm::StringRef text = type;
  unsigned bits = 0;
  if (!text.consume_front("i") || text.getAsInteger(10, bits) || bits == 0) return std::nullopt;
  return bits;
}

bool encode_integer(WholeNumber number, unsigned bits, std::span<std::byte> slot) {
  const bool negative = number.negative && number.magnitude != 0;
  if (negative && (bits == 1 || (bits <= 64 && number.magnitude > std::uint64_t{1} << (bits - 1))))
    return false;
  if (!negative && bits < 64 && number.magnitude >> bits != 0) return false;
  write_bits(negative ? -number.magnitude : number.magnitude,
             negative ? std::byte{0xff} : std::byte{0}, slot);
  return true;
}

bool encode_real(WholeNumber number, RealFormat format, std::span<std::byte> slot) {
  APFloat value(semantics_of(format));
  const APFloat::opStatus status = value.convertFromAPInt(
      llvm::APInt(64, number.magnitude), /*IsSigned=*/false, APFloat::rmNearestTiesToEven);
  if (number.negative) value.changeSign();
  return write_real(value, status, slot);
}

bool encode_real(double number, RealFormat format, std::span<std::byte> slot) {
  APFloat value(number);
  bool inexact = false;
  const APFloat::opStatus status =
      value.convert(semantics_of(format), APFloat::rmNearestTiesToEven, &inexact);
  return write_real(value, status, slot);
}

}  // namespace wavejit
