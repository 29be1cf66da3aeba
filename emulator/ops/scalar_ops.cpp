#include "emulator/ops/scalar_ops.h"

#include "emulator/ops/minifloat.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>

namespace wavejit::emulator {
namespace {

using Bits = std::uint64_t;

float as_float(Bits bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
Bits of_float(float value) { return std::bit_cast<std::uint32_t>(value); }
std::int32_t as_int(Bits bits) { return static_cast<std::int32_t>(bits); }
int field(Bits bits, unsigned index, unsigned width) {
  return static_cast<int>(bits >> index * width & ((1U << width) - 1));
}

Bits permute_bytes(Bits high, Bits low, Bits selectors) {
  const Bits source = high << 32 | low;
  Bits result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const int selector = field(selectors, i, 8);
    Bits byte = selector == 12 ? 0 : 0xff;
    if (selector < 8)
      byte = field(source, selector, 8);
    else if (selector < 12)
      byte *= source >> ((selector - 8) * 16 + 15) & 1;
    result |= byte << i * 8;
  }
  return result;
}

template <bool Signed>
Bits extract_field(Bits value, Bits offset, Bits width) {
  const unsigned unused = 64 - (width & 31);
  if (unused == 64) return 0;
  const Bits top = static_cast<Bits>(Signed ? as_int(value) >> (offset & 31)
                                            : static_cast<std::int64_t>(value >> (offset & 31)))
                   << unused;
  return Signed ? static_cast<Bits>(static_cast<std::int64_t>(top) >> unused) : top >> unused;
}

Bits align_bytes(Bits high, Bits low, Bits bytes) { return (high << 32 | low) >> (bytes & 3) * 8; }

Bits leading_sign_bits(Bits value, Bits, Bits) {
  const auto bits = static_cast<std::uint32_t>(as_int(value) < 0 ? ~value : value);
  return bits == 0 ? ~Bits{0} : std::countl_zero(bits);
}

Bits average_bytes(Bits a, Bits b, Bits round_up) {
  Bits result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= Bits(field(a, i, 8) + field(b, i, 8) + (field(round_up, i, 8) & 1)) / 2 << i * 8;
  return result;
}

template <unsigned Width, bool Masked = false, unsigned Shift = 0>
Bits sum_differences(Bits a, Bits reference, Bits sum) {
  for (unsigned i = 0; i < 32 / Width; ++i)
    if (!Masked || field(reference, i, Width) != 0)
      sum += Bits(std::abs(field(a, i, Width) - field(reference, i, Width))) << Shift;
  return sum;
}

template <bool Masked>
Bits four_sums_of_differences(Bits a, Bits reference, Bits sums) {
  Bits result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= (sum_differences<8, Masked>(a >> i * 8, reference, field(sums, i, 16)) & 0xffff)
              << i * 16;
  return result;
}

Bits double_each_bit(Bits value, Bits, Bits) {
  Bits result = 0;
  for (unsigned i = 0; i < 32; ++i) result |= (value >> i & 1) * 3 << 2 * i;
  return result;
}

template <bool WholeQuads>
Bits quads_in_use(Bits mask, Bits, Bits) {
  Bits result = 0;
  for (unsigned i = 0; i < 16; ++i)
    if (field(mask, i, 4) != 0) result |= WholeQuads ? Bits{15} << 4 * i : Bits{1} << i;
  return result;
}

Bits next_random(Bits value, Bits, Bits) { return value << 1 ^ (as_int(value) < 0 ? 197 : 0); }

/// Packs what `Convert` makes of two operands.
template <Bits (*Convert)(Bits)>
Bits pack_halves(Bits low, Bits high, Bits) {
  return (Convert(low) & 0xffff) | Convert(high) << 16;
}
Bits half_toward_zero(Bits value) {
  return encode_minifloat(as_float(value), Format::f16, Rounding::toward_zero);
}
Bits clamped_i16(Bits value) { return std::clamp(as_int(value), -32768, 32767); }
Bits clamped_u16(Bits value) { return std::min<Bits>(value, 65535); }
template <int Lowest, int Scale>
Bits normalised(Bits bits) {
  const double value = as_float(bits);
  return std::isnan(value) ? 0 : std::lrint(std::clamp<double>(value, Lowest, 1) * Scale);
}

Bits insert_u8(Bits bits, Bits index, Bits old) {
  const float value = as_float(bits);
  const Bits byte = std::isnan(value) ? 0 : std::lrint(std::clamp(value, 0.0F, 255.0F));
  const unsigned shift = (index & 3) * 8;
  return (old & ~(Bits{0xff} << shift)) | byte << shift;
}

template <int Lowest>
Bits shift_and_pack(Bits low, Bits high, Bits shift) {
  const auto narrow = [&](Bits value) -> Bits {
    return std::clamp(as_int(value) >> (shift & 31), Lowest, Lowest + 255) & 0xff;
  };
  return narrow(low) | narrow(high) << 8;
}

Bits sixteenths(Bits value, Bits, Bits) {
  return of_float(static_cast<float>(as_int(value << 28) >> 28) / 16);
}

template <Format A, Format B>
Bits dot_bytes(Bits a, Bits b, Bits start) {
  double sum = as_float(start);
  for (unsigned i = 0; i < 4; ++i)
    sum += decode_minifloat(field(a, i, 8), A) * decode_minifloat(field(b, i, 8), B);
  return of_float(static_cast<float>(sum));
}

/// The face of a cube map, twice the major axis, and the two coordinates on that face.
template <unsigned Which>
Bits cube(Bits x_bits, Bits y_bits, Bits z_bits) {
  const float x = as_float(x_bits);
  const float y = as_float(y_bits);
  const float z = as_float(z_bits);
  std::array<float, 4> all{x < 0 ? 1.0F : 0.0F, 2 * x, x < 0 ? z : -z, -y};
  if (std::fabs(z) >= std::fabs(x) && std::fabs(z) >= std::fabs(y))
    all = {z < 0 ? 5.0F : 4.0F, 2 * z, z < 0 ? -x : x, -y};
  else if (std::fabs(y) >= std::fabs(x))
    all = {y < 0 ? 3.0F : 2.0F, 2 * y, x, y < 0 ? -z : z};
  return of_float(all[Which]);
}

/// A run of 53 bits of 2/pi, from where they matter in reducing `value`.
Bits two_over_pi_segment(Bits value, Bits segment, Bits) {
  static constexpr std::array<Bits, 19> fraction{
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};  // the hardware has 1201 bits
  const int exponent = static_cast<int>(value >> 52 & 0x7ff);
  const int skipped = static_cast<int>(segment & 31) * 53 + std::max(exponent - 1077, 0);
  const auto word = [](std::size_t index) { return index < fraction.size() ? fraction[index] : 0; };
  const Bits run =
      word(skipped / 64) << skipped % 64 | word(skipped / 64 + 1) >> 1 >> (63 - skipped % 64);
  const int scale = -53 - skipped + (exponent >= 1968 ? 128 : 0);
  return std::bit_cast<Bits>(std::ldexp(static_cast<double>(run >> 11), scale));
}

struct NamedOp {
  std::string_view name;
  ScalarOp op;
};

constexpr auto ops = std::to_array<NamedOp>({
    {"alignbyte", align_bytes},
    {"ashr.pk.i8.i32", shift_and_pack<-128>},
    {"ashr.pk.u8.i32", shift_and_pack<0>},
    {"cubeid", cube<0>},
    {"cubema", cube<1>},
    {"cubesc", cube<2>},
    {"cubetc", cube<3>},
    {"cvt.off.f32.i4", sixteenths},
    {"cvt.pk.i16", pack_halves<clamped_i16>},
    {"cvt.pk.u16", pack_halves<clamped_u16>},
    {"cvt.pk.u8.f32", insert_u8},
    {"cvt.pknorm.i16", pack_halves<normalised<-1, 32767>>},
    {"cvt.pknorm.u16", pack_halves<normalised<0, 65535>>},
    {"cvt.pkrtz", pack_halves<half_toward_zero>},
    {"dot4.f32.bf8.bf8", dot_bytes<Format::bf8, Format::bf8>},
    {"dot4.f32.bf8.fp8", dot_bytes<Format::bf8, Format::fp8>},
    {"dot4.f32.fp8.bf8", dot_bytes<Format::fp8, Format::bf8>},
    {"dot4.f32.fp8.fp8", dot_bytes<Format::fp8, Format::fp8>},
    {"lerp", average_bytes},
    {"mqsad.pk.u16.u8", four_sums_of_differences<true>},
    {"msad.u8", sum_differences<8, true>},
    {"perm", permute_bytes},
    {"prng.b32", next_random},
    {"qsad.pk.u16.u8", four_sums_of_differences<false>},
    {"s.bitreplicate", double_each_bit},
    {"s.quadmask", quads_in_use<false>},
    {"s.wqm", quads_in_use<true>},
    {"sad.hi.u8", sum_differences<8, false, 16>},
    {"sad.u16", sum_differences<16>},
    {"sad.u8", sum_differences<8>},
    {"sbfe.i32", extract_field<true>},
    {"sffbh.i32", leading_sign_bits},
    {"trig.preop.f64", two_over_pi_segment},
    {"ubfe.i32", extract_field<false>},
});

}  // namespace

ScalarOp find_scalar_op(std::string_view name) {
  const auto* const found = std::ranges::find(ops, name, &NamedOp::name);
  return found == ops.end() ? nullptr : found->op;
}

}  // namespace wavejit::emulator
