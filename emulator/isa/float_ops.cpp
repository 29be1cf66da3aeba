#include "emulator/isa/vector_ops.h"

#include <cmath>
#include <numbers>

namespace wavejit::emulator::isa {
namespace {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, u64, u32>;
template <class T>
using Limits = std::numeric_limits<T>;

template <class T>
bool is_signalling(T value) {
  return std::isnan(value) && (std::bit_cast<Bits<T>>(value) >> (Limits<T>::digits - 2) & 1) == 0;
}

template <class T>
T flushed(T value) {
  return std::fabs(value) < Limits<T>::min() ? std::copysign(T{0}, value) : value;
}

/// -0 counts as less than +0.
template <bool Most, class T>
T ordered_extreme(T a, T b) {
  const auto x = std::bit_cast<Bits<T>>(a);
  const auto y = std::bit_cast<Bits<T>>(b);
  if (a == b) return std::bit_cast<T>(Most ? x & y : x | y);
  return (a < b) == Most ? b : a;
}

/// Ignores a NaN, but in IEEE mode not a signalling one.
template <bool Most, class T>
T extreme(T a, T b, u32 ieee) {
  const bool is_nan =
      (ieee != 0 && (is_signalling(a) || is_signalling(b))) || (std::isnan(a) && std::isnan(b));
  const T number = std::isnan(a) ? b : std::isnan(b) ? a : ordered_extreme<Most>(a, b);
  return is_nan ? Limits<T>::quiet_NaN() : number;
}
template <class T>
T least(T a, T b, u32 ieee) {
  return extreme<false>(a, b, ieee);
}
template <class T>
T most(T a, T b, u32 ieee) {
  return extreme<true>(a, b, ieee);
}
template <class T>
T minimum(T a, T b) {
  return std::isunordered(a, b) ? Limits<T>::quiet_NaN() : ordered_extreme<false>(a, b);
}
template <class T>
T maximum(T a, T b) {
  return std::isunordered(a, b) ? Limits<T>::quiet_NaN() : ordered_extreme<true>(a, b);
}

float median(float a, float b, float c, u32 ieee) {
  if (std::isunordered(a, b) || std::isnan(c)) return least(least(a, b, ieee), c, ieee);
  const float top = most(most(a, b, ieee), c, ieee);
  return top == a ? most(b, c, ieee) : top == b ? most(a, c, ieee) : most(a, b, ieee);
}

template <class T>
T fraction(T value, T below_one) {
  return std::min(value - std::floor(value), below_one);
}

template <class T>
T mantissa(T value) {
  int exponent = 0;
  return std::frexp(value, &exponent);
}
template <class T>
i32 exponent_of(T value) {
  return std::isfinite(value) && value != 0 ? std::ilogb(value) + 1 : 0;
}

/// The transcendental unit has no denormals in f32, and may err by an ulp. A rough result is the
/// further of the two neighbours of the exact one.
float approximate(double exact, u32 rough) {
  const auto nearest = static_cast<float>(exact);
  if (rough == 0 || !std::isnormal(nearest) || nearest == exact) return flushed(nearest);
  return flushed(
      std::nextafter(nearest, nearest < exact ? Limits<float>::max() : -Limits<float>::max()));
}

/// Of a double it promises 23 bits.
double approximate_wide(double exact, u32 rough) {
  constexpr u64 unpromised = (u64{1} << 29) - 1;
  return rough != 0 && std::isnormal(exact)
             ? std::bit_cast<double>(std::bit_cast<u64>(exact) & ~unpromised)
             : exact;
}

/// Of an angle in turns. It is exact at every quarter.
double sine(double turns, bool is_cosine) {
  double rest = std::remainder(turns, 1);
  if (is_cosine) rest = 0.25 - std::fabs(rest);
  if (std::fabs(rest) > 0.25) rest = std::copysign(0.5, rest) - rest;
  return std::sin(2 * std::numbers::pi * rest);
}

/// A division starts by scaling its operands away from the ends of the range.
template <class T>
struct Division {
  static constexpr int step = sizeof(T) == 8 ? 128 : 64;

  static int biased_exponent(T value) {
    return static_cast<int>(std::bit_cast<Bits<T>>(std::fabs(value)) >> (Limits<T>::digits - 1));
  }

  /// The operand `own`, and whether the quotient must be scaled back.
  static std::pair<T, bool> scale(T own, T divisor, T numerator) {
    const auto by = [&](int exponent, bool applies = true) {
      return applies ? std::ldexp(own, exponent) : own;
    };
    const auto is_denormal = [](long double value) { return std::fabs(value) < Limits<T>::min(); };
    const auto is_moderate = [](T value) {
      return std::abs(biased_exponent(value) - Limits<T>::max_exponent) < step / 2;
    };
    if (is_moderate(numerator) && is_moderate(divisor)) return {own, false};  // spares the rest
    if (numerator == 0 || divisor == 0) return {Limits<T>::quiet_NaN(), false};
    if (biased_exponent(numerator) - biased_exponent(divisor) >= (sizeof(T) == 8 ? 768 : 96))
      return {by(step, own == divisor), true};
    if (is_denormal(divisor)) return {by(step), false};
    const bool is_tiny = is_denormal(static_cast<long double>(numerator) / divisor);
    // The manual scales up where both are denormal, which would overflow.
    if (is_denormal(1.0L / divisor)) return {by(-step, !is_tiny || own == divisor), is_tiny};
    if (is_tiny) return {by(step, own == numerator), true};
    return {by(step, biased_exponent(numerator) <= (sizeof(T) == 8 ? 53 : 23)), false};
  }

  /// It rounds once, also to a denormal.
  static T finish(T a, T b, T quotient, u32 scales) {
    const T sum = std::fma(a, b, quotient);
    if (scales == 0) return sum;
    const T factor = std::ldexp(T{1}, std::fabs(quotient) >= 1 ? step : -step);
    if (std::fabs(sum * factor) > Limits<T>::min()) return sum * factor;
    return static_cast<T>((static_cast<__float128>(a) * b + quotient) * factor);
  }

  static T fix(T quotient, T divisor, T numerator) {
    const T sign = std::signbit(divisor) != std::signbit(numerator) ? -1 : 1;
    if (!std::isfinite(divisor) || !std::isfinite(numerator) || divisor == 0 || numerator == 0)
      return numerator / divisor;
    if (biased_exponent(numerator) - biased_exponent(divisor) < (sizeof(T) == 8 ? -1075 : -150))
      return sign * 0;
    return std::copysign(std::isfinite(quotient) ? quotient : Limits<T>::infinity(), sign);
  }
};

float high_half(u32 pair) { return widen_half(pair >> 16); }
float low_bfloat(u32 pair) { return std::bit_cast<float>(pair << 16); }
float high_bfloat(u32 pair) { return std::bit_cast<float>(pair & 0xffff0000); }
double dot_halves(u32 a, u32 b, double sum) {
  return sum + double{widen_half(a)} * widen_half(b) + double{high_half(a)} * high_half(b);
}
double dot_bfloats(u32 a, u32 b, double sum) {
  return sum + double{low_bfloat(a)} * low_bfloat(b) + double{high_bfloat(a)} * high_bfloat(b);
}

/// Adds the f16 and the f32 form of `name`, or its f64 form. A float has bits enough that rounding
/// a sum or a product once more, to f16, does no harm.
template <class T>
struct Forms {
  VectorOps& ops;

  template <class Function>
  void operator()(const std::string& name, std::array<StringRef, 3> signatures,
                  Function function) const {
    if constexpr (sizeof(T) == 8) {
      ops.add(name + "_f64", signatures[2], function);
    } else {
      ops.add(name + "_f16", signatures[0], function);
      ops.add(name + "_f32", signatures[1], function);
    }
  }
};

constexpr std::array<StringRef, 3> unary{"h:h", "f:f", "d:d"};
constexpr std::array<StringRef, 3> binary{"h:hh", "f:ff", "d:dd"};
constexpr std::array<StringRef, 3> ternary{"h:hhh", "f:fff", "d:ddd"};
constexpr std::array<StringRef, 3> binary_by_mode{"h:hhE", "f:ffE", "d:ddE"};
constexpr std::array<StringRef, 3> ternary_by_mode{"h:hhhE", "f:fffE", "d:dddE"};

// clang-format off
template <class T>
void add_arithmetic(VectorOps& ops) {
  const Forms<T> add{ops};
  add("add", binary, [](T a, T b) { return a + b; });
  add("mul", binary, [](T a, T b) { return a * b; });
  add("min", binary_by_mode, [](T a, T b, u32 ieee) { return least(a, b, ieee); });
  add("max", binary_by_mode, [](T a, T b, u32 ieee) { return most(a, b, ieee); });
  add("minimum", binary, [](T a, T b) { return minimum(a, b); });
  add("maximum", binary, [](T a, T b) { return maximum(a, b); });
  add("trunc", unary, [](T a) { return std::trunc(a); });
  add("floor", unary, [](T a) { return std::floor(a); });
  add("ceil", unary, [](T a) { return std::ceil(a); });
  add("rndne", unary, [](T a) { return std::copysign(a - std::remainder(std::isinf(a) ? 0 : a, T{1}), a); });
  add("frexp_mant", unary, [](T a) { return mantissa(a); });
  add("ldexp", {"h:hs", "f:fi", "d:di"}, [](T a, i32 n) { return std::ldexp(a, n); });
  add("div_fixup", ternary, [](T q, T d, T n) { return Division<T>::fix(q, d, n); });
  add("div_fmas", {"h:hhhm", "f:fffm", "d:dddm"}, [](T a, T b, T c, u32 scales) {
    return Division<T>::finish(a, b, c, scales); });
  ops.add(sizeof(T) == 8 ? "div_scale_f64" : "div_scale_f32", {ternary[sizeof(T) / 4],
          each([](T own, T d, T n) { return Division<T>::scale(own, d, n).first; }),
          each([](T own, T d, T n) { return Division<T>::scale(own, d, n).second; })});
}

void add_narrow_arithmetic(VectorOps& ops) {
  using T = float;
  const Forms<T> add{ops};
  add("sub", binary, [](T a, T b) { return a - b; });
  add("subrev", binary, [](T a, T b) { return b - a; });
  add("min3", ternary_by_mode, [](T a, T b, T c, u32 e) { return least(least(a, b, e), c, e); });
  add("max3", ternary_by_mode, [](T a, T b, T c, u32 e) { return most(most(a, b, e), c, e); });
  add("minmax", ternary_by_mode, [](T a, T b, T c, u32 e) { return most(least(a, b, e), c, e); });
  add("maxmin", ternary_by_mode, [](T a, T b, T c, u32 e) { return least(most(a, b, e), c, e); });
  add("med3", ternary_by_mode, [](T a, T b, T c, u32 e) { return median(a, b, c, e); });
  add("minimum3", ternary, [](T a, T b, T c) { return minimum(minimum(a, b), c); });
  add("maximum3", ternary, [](T a, T b, T c) { return maximum(maximum(a, b), c); });
  add("minimummaximum", ternary, [](T a, T b, T c) { return maximum(minimum(a, b), c); });
  add("maximumminimum", ternary, [](T a, T b, T c) { return minimum(maximum(a, b), c); });
  ops.add("div_fixup_legacy_f16", *ops.find("div_fixup_f16"));
}

void add_multiply_adds(VectorOps& ops) {
  ops.add("fma_f64 fmac_f64", "d:ddd", [](double a, double b, double c) { return std::fma(a, b, c); });
  const auto fused = [](float a, float b, float c) { return std::fma(a, b, c); };
  ops.add("fma_f32 fmac_f32 fmaak_f32 fmamk_f32 fma_mix_f32", "f:fff", fused);
  ops.add("fma_mixlo_f16 fma_mixhi_f16", "h:fff", fused);
  ops.add("fma_f16 fmac_f16 fmaak_f16 fmamk_f16 fma_legacy_f16", "h:hhh", [](float a, float b, float c) {
    return round_to_odd(double{a} * b + c); });
  // These round twice, and have no denormals.
  ops.add("mad_f32 mac_f32 madak_f32 madmk_f32", "f:fff", [](float a, float b, float c) {
    return flushed(flushed(flushed(a) * flushed(b)) + flushed(c)); });
  ops.add("mad_f16 mac_f16 madak_f16 madmk_f16 mad_legacy_f16", "h:hhh", [](float a, float b, float c) {
    const auto normal = [](float it) { return std::fabs(it) < 0x1p-14F ? std::copysign(0.0F, it) : it; };
    return normal(normal(widen_half(narrow_to_half(normal(a) * normal(b)))) + normal(c)); });
  ops.add("mul_legacy_f32 mul_dx9_zero_f32", "f:ff", [](float a, float b) {
    return a == 0 || b == 0 ? 0 : a * b; });
  ops.add("fma_dx9_zero_f32 fmac_dx9_zero_f32", "f:fff", [](float a, float b, float c) {
    return a == 0 || b == 0 ? 0 + c : std::fma(a, b, c); });
  ops.add("dot2_f32_f16 dot2c_f32_f16 dot2acc_f32_f16", "f:HHf", [](u32 a, u32 b, float c) -> float {
    return dot_halves(a, b, c); });
  ops.add("dot2_f32_bf16 dot2c_f32_bf16", "f:BBf", [](u32 a, u32 b, float c) -> float {
    return dot_bfloats(a, b, c); });
  ops.add("dot2_f16_f16", "h:HHh", [](u32 a, u32 b, float c) { return round_to_odd(dot_halves(a, b, c)); });
  ops.add("dot2_bf16_bf16", "b:BBb", [](u32 a, u32 b, float c) { return round_to_odd(dot_bfloats(a, b, c)); });
}

void add_parts(VectorOps& ops) {
  ops.add("fract_f16", "h:h", [](float a) { return fraction(a, 0x1.ffcp-1F); });
  ops.add("fract_f32", "f:f", [](float a) { return fraction(a, 0x1.fffffep-1F); });
  ops.add("fract_f64", "d:d", [](double a) { return fraction(a, 0x1.fffffffffffffp-1); });
  const auto exponent = [](float a) { return exponent_of(a); };
  ops.add("frexp_exp_i16_f16", "s:h", exponent);
  ops.add("frexp_exp_i32_f32", "i:f", exponent);
  ops.add("frexp_exp_i32_f64", "i:d", [](double a) { return exponent_of(a); });
}

template <class Exact>
void add_approximation(VectorOps& ops, const std::string& name, Exact /*exact*/) {
  ops.add(name + "_f16", "h:h", [](float a) { return round_to_odd(Exact()(a)); });
  ops.add(name + "_f32", "f:fR", [](float a, u32 rough) { return approximate(Exact()(flushed(a)), rough); });
  ops.add(name + "_f64", "d:dR", [](double a, u32 rough) { return approximate_wide(Exact()(a), rough); });
}

void add_approximations(VectorOps& ops) {
  add_approximation(ops, "rcp", [](double a) { return 1 / a; });
  // AMD's sequence for an exact quotient cannot make up for a rough reciprocal of a mantissa of all
  // ones, so the hardware's must be the nearest.
  ops.add("rcp_f32", "f:fR", [](float a, u32 rough) { return approximate(1.0 / flushed(a), ~std::bit_cast<u32>(a) << 9 != 0 ? rough : 0); });
  add_approximation(ops, "rsq", [](double a) { return 1 / std::sqrt(a); });
  add_approximation(ops, "sqrt", [](double a) { return std::sqrt(a); });
  add_approximation(ops, "exp", [](double a) { return std::exp2(a); });
  add_approximation(ops, "log", [](double a) { return std::log2(a); });
  add_approximation(ops, "sin", [](double a) { return sine(a, false); });
  add_approximation(ops, "cos", [](double a) { return sine(a, true); });
  ops.add("rcp_f64", "d:dR", [](double a, u32 rough) { return approximate_wide(1 / a, ~std::bit_cast<u64>(a) << 12 != 0 ? rough : 0); });
  ops.add("rcp_iflag_f32", *ops.find("rcp_f32"));
}
// clang-format on

}  // namespace

void add_float_ops(VectorOps& ops) {
  add_arithmetic<float>(ops);
  add_arithmetic<double>(ops);
  add_narrow_arithmetic(ops);
  add_multiply_adds(ops);
  add_parts(ops);
  add_approximations(ops);
}

}  // namespace wavejit::emulator::isa
