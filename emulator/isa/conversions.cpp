#include "emulator/isa/vector_ops.h"

#include <cmath>

namespace wavejit::emulator::isa {
namespace {

/// Toward zero, to the nearest value that the type has. NaN becomes 0.
template <class To>
u32 saturated(double value) {
  using Limits = std::numeric_limits<To>;
  return std::isnan(value)
             ? 0
             : static_cast<To>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

template <unsigned Index>
void add_byte(VectorOps& ops) {
  ops.add("cvt_f32_ubyte" + std::to_string(Index), "f:u",
          [](u32 a) { return static_cast<float>(a >> 8 * Index & 0xff); });
}

}  // namespace

// clang-format off
void add_conversions(VectorOps& ops) {
  using i16 = std::int16_t;
  using u16 = std::uint16_t;
  // The types in a signature do the work of these.
  const auto same = [](u32 a) { return a; };
  ops.add("cvt_f16_f32", "h:f", same);
  ops.add("cvt_f32_bf16", "f:b", same);
  ops.add("cvt_i32_i16", "i:s", same);
  ops.add("cvt_u32_u16", "u:w", same);
  ops.add("cvt_f32_f16", "f:h", [](float a) { return std::isnan(a) ? a + a : a; });
  ops.add("cvt_f32_f64", "f:d", [](double a) { return static_cast<float>(a); });
  ops.add("cvt_f64_f32", "d:f", [](float a) { return double{a}; });

  const auto from_signed = [](i32 a) { return static_cast<float>(a); };
  const auto from_unsigned = [](u32 a) { return static_cast<float>(a); };
  ops.add("cvt_f32_i32", "f:i", from_signed);
  ops.add("cvt_f16_i16", "h:s", from_signed);
  ops.add("cvt_f32_u32", "f:u", from_unsigned);
  ops.add("cvt_f16_u16", "h:w", from_unsigned);
  ops.add("cvt_f64_i32", "d:i", [](i32 a) { return static_cast<double>(a); });
  ops.add("cvt_f64_u32", "d:u", [](u32 a) { return static_cast<double>(a); });
  add_byte<0>(ops);
  add_byte<1>(ops);
  add_byte<2>(ops);
  add_byte<3>(ops);

  ops.add("cvt_i32_f32", "i:f", [](float a) { return saturated<i32>(a); });
  ops.add("cvt_u32_f32", "u:f", [](float a) { return saturated<u32>(a); });
  ops.add("cvt_i32_f64", "i:d", [](double a) { return saturated<i32>(a); });
  ops.add("cvt_u32_f64", "u:d", [](double a) { return saturated<u32>(a); });
  ops.add("cvt_i16_f16", "s:h", [](float a) { return saturated<i16>(a); });
  ops.add("cvt_u16_f16", "w:h", [](float a) { return saturated<u16>(a); });
  ops.add("cvt_flr_i32_f32 cvt_floor_i32_f32", "i:f", [](float a) {
    return saturated<i32>(std::floor(a)); });
  ops.add("cvt_rpi_i32_f32 cvt_nearest_i32_f32", "i:f", [](float a) {
    return saturated<i32>(std::floor(a + 0.5F)); });

  ops.add("pack_b32_f16", "u:kk", [](u32 low, u32 high) { return low | high << 16; });
  ops.add("cvt_pk_f16_f32", "H:ff", [](float low, float high) {
    return narrow_to_half(low) | narrow_to_half(high) << 16; });
  ops.add("cvt_pk_bf16_f32", "B:ff", [](float low, float high) {
    return narrow_to_bfloat(low) | narrow_to_bfloat(high) << 16; });
  ops.add("cvt_pk_i16_f32", "u:ff", [](float low, float high) {
    return (saturated<i16>(low) & 0xffff) | saturated<i16>(high) << 16; });
  ops.add("cvt_pk_u16_f32", "u:ff", [](float low, float high) {
    return saturated<u16>(low) | saturated<u16>(high) << 16; });
  ops.add("sat_pk_u8_i16", "w:u", [](i32 a) {
    return std::clamp(a << 16 >> 16, 0, 255) | std::clamp(a >> 16, 0, 255) << 8; });
}
// clang-format on

}  // namespace wavejit::emulator::isa
