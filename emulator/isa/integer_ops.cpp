#include "emulator/isa/vector_ops.h"

namespace wavejit::emulator::isa {
namespace {

using i16 = std::int16_t;
using u16 = std::uint16_t;

i64 i24(u32 bits) { return static_cast<i32>(bits << 8) >> 8; }
i64 u24(u32 bits) { return bits & 0xffffff; }

template <class T>
T median(T a, T b, T c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

template <unsigned Width>
i64 dot(u32 a, bool a_is_signed, u32 b, bool b_is_signed) {
  const auto element = [](u32 bits, unsigned at, bool is_signed) -> i64 {
    const u32 top = bits << (32 - Width - at);
    return is_signed ? i64{static_cast<i32>(top) >> (32 - Width)} : i64{top >> (32 - Width)};
  };
  i64 sum = 0;
  for (unsigned at = 0; at < 32; at += Width)
    sum += element(a, at, a_is_signed) * element(b, at, b_is_signed);
  return sum;
}

u32 reverse_bits(u32 bits) {
  bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
  bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
  return __builtin_bswap32((bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f));
}

u32 by_truth_table(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (unsigned i = 0; i < 8; ++i)
    result |= -(table >> i & 1) & (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
  return result;
}

/// One loop for the 32-bit and the 16-bit form.
template <class Function>
void add_both(VectorOps& ops, StringRef wide, StringRef wide_types, StringRef narrow,
              StringRef narrow_types, Function function) {
  ops.add(wide, wide_types, function);
  ops.add(narrow, narrow_types, function);
}

// clang-format off
void add_bitwise(VectorOps& ops) {
  add_both(ops, "mov_b32 accvgpr_read_b32 accvgpr_write_b32 accvgpr_mov_b32", "u:u",
           "mov_b16", "w:w", [](u32 a) { return a; });
  ops.add("mov_b64", "U:U", [](u64 a) { return a; });
  add_both(ops, "cndmask_b32", "u:uum", "cndmask_b16", "w:wwm",
           [](u32 a, u32 b, u32 picks) { return picks != 0 ? b : a; });
  add_both(ops, "not_b32", "u:u", "not_b16", "w:w", [](u32 a) { return ~a; });
  add_both(ops, "and_b32", "u:uu", "and_b16", "w:ww", [](u32 a, u32 b) { return a & b; });
  add_both(ops, "or_b32", "u:uu", "or_b16", "w:ww", [](u32 a, u32 b) { return a | b; });
  add_both(ops, "xor_b32", "u:uu", "xor_b16", "w:ww", [](u32 a, u32 b) { return a ^ b; });
  add_both(ops, "bitop3_b32", "u:uuuT", "bitop3_b16", "w:wwwT",
           [](u32 a, u32 b, u32 c, u32 table) { return by_truth_table(a, b, c, table); });
  ops.add("xnor_b32", "u:uu", [](u32 a, u32 b) { return ~(a ^ b); });
  ops.add("or3_b32", "u:uuu", [](u32 a, u32 b, u32 c) { return a | b | c; });
  ops.add("xor3_b32", "u:uuu", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  ops.add("and_or_b32", "u:uuu", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  ops.add("bfi_b32", "u:uuu", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
  ops.add("bfm_b32", "u:uu", [](u32 n, u32 at) { return ((1U << n % 32) - 1) << at % 32; });
  ops.add("bfe_u32", "u:uuu", [](u32 a, u32 at, u32 n) { return a >> at % 32 & ~(~0U << n % 32); });
  ops.add("bfe_i32", "i:iuu", [](i32 a, u32 at, u32 n) {
    return n % 32 == 0 ? 0 : a >> at % 32 << -n % 32 >> -n % 32; });
  ops.add("bfrev_b32", "u:u", [](u32 a) { return reverse_bits(a); });
  ops.add("bcnt_u32_b32", "u:uu", [](u32 a, u32 b) { return std::popcount(a) + b; });
  ops.add("ffbh_u32 clz_i32_u32", "i:u", [](u32 a) { return a == 0 ? -1 : std::countl_zero(a); });
  ops.add("ffbl_b32 ctz_i32_b32", "i:u", [](u32 a) { return a == 0 ? -1 : std::countr_zero(a); });
  ops.add("mbcnt_lo_u32_b32", "u:uuL", [](u32 a, u32 b, u32 lane) {
    return std::popcount(lane < 32 ? a & ~(~0U << lane) : a) + b; });
  ops.add("mbcnt_hi_u32_b32", "u:uuL", [](u32 a, u32 b, u32 lane) {
    return std::popcount(lane < 32 ? 0 : a & ~(~0U << lane % 32)) + b; });
}

void add_shifts(VectorOps& ops) {
  ops.add("lshlrev_b32", "u:uu", [](u32 n, u32 a) { return a << n % 32; });
  ops.add("lshrrev_b32", "u:uu", [](u32 n, u32 a) { return a >> n % 32; });
  ops.add("ashrrev_i32", "i:ui", [](u32 n, i32 a) { return a >> n % 32; });
  ops.add("lshlrev_b16", "w:ww", [](u32 n, u32 a) { return a << n % 16; });
  ops.add("lshrrev_b16", "w:ww", [](u32 n, u32 a) { return a >> n % 16; });
  ops.add("ashrrev_i16", "s:ws", [](u32 n, i32 a) { return a >> n % 16; });
  ops.add("lshlrev_b64", "U:uU", [](u32 n, u64 a) { return a << n % 64; });
  ops.add("lshrrev_b64", "U:uU", [](u32 n, u64 a) { return a >> n % 64; });
  ops.add("ashrrev_i64", "I:uI", [](u32 n, i64 a) { return a >> n % 64; });
  ops.add("lshl_or_b32", "u:uuu", [](u32 a, u32 n, u32 b) { return a << n % 32 | b; });
  ops.add("lshl_add_u32", "u:uuu", [](u32 a, u32 n, u32 b) { return (a << n % 32) + b; });
  ops.add("lshl_add_u64", "U:UuU", [](u64 a, u32 n, u64 b) { return (a << n % 8) + b; });
  ops.add("add_lshl_u32", "u:uuu", [](u32 a, u32 b, u32 n) { return (a + b) << n % 32; });
  // The count may be one half of a register.
  ops.add("alignbit_b32", "u:uuw", [](u32 high, u32 low, u32 n) -> u32 {
    return (u64{high} << 32 | low) >> n % 32; });
}

void add_sums(VectorOps& ops) {
  const auto sum = [](auto a, auto b) { return i64{a} + b; };
  const auto difference = [](auto a, auto b) { return i64{a} - b; };
  using Sum = decltype(sum);
  using Difference = decltype(difference);
  ops.add_exact<u32>("add_u32", "u:uu", [](u32 a, u32 b) { return Sum()(a, b); });
  ops.add_exact<i32>("add_i32", "i:ii", [](i32 a, i32 b) { return Sum()(a, b); });
  ops.add_exact<u16>("add_u16", "w:ww", [](u32 a, u32 b) { return Sum()(a, b); });
  ops.add_exact<i16>("add_i16", "s:ss", [](i32 a, i32 b) { return Sum()(a, b); });
  ops.add_exact<u32>("sub_u32", "u:uu", [](u32 a, u32 b) { return Difference()(a, b); });
  ops.add_exact<i32>("sub_i32", "i:ii", [](i32 a, i32 b) { return Difference()(a, b); });
  ops.add_exact<u16>("sub_u16", "w:ww", [](u32 a, u32 b) { return Difference()(a, b); });
  ops.add_exact<i16>("sub_i16", "s:ss", [](i32 a, i32 b) { return Difference()(a, b); });
  ops.add_exact<u32>("subrev_u32", "u:uu", [](u32 a, u32 b) { return Difference()(b, a); });
  ops.add_exact<u16>("subrev_u16", "w:ww", [](u32 a, u32 b) { return Difference()(b, a); });
  ops.add("add3_u32", "u:uuu", [](u32 a, u32 b, u32 c) { return a + b + c; });
  ops.add("xad_u32", "u:uuu", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  ops.add_exact<u32>("sad_u32", "u:uuu", [](u32 a, u32 b, u32 c) {
    return Sum()(std::max(a, b) - std::min(a, b), c); });

  const auto with_carry = [&](StringRef name, StringRef plain, Loop carry) {
    VectorOp op = *ops.find(plain);
    op.flag = carry;
    ops.add(name, op);
  };
  with_carry("add_co_u32", "add_u32", each([](u32 a, u32 b) { return a + b < a; }));
  with_carry("sub_co_u32", "sub_u32", each([](u32 a, u32 b) { return a < b; }));
  with_carry("subrev_co_u32", "subrev_u32", each([](u32 a, u32 b) { return b < a; }));
  ops.add("addc_co_u32 add_co_ci_u32", {"u:uum",
          each([](u32 a, u32 b, u32 c) { return a + b + c; }),
          each([](u32 a, u32 b, u32 c) { return u64{a} + b + c > UINT32_MAX; })});
  ops.add("subb_co_u32 sub_co_ci_u32", {"u:uum",
          each([](u32 a, u32 b, u32 c) { return a - b - c; }),
          each([](u32 a, u32 b, u32 c) { return a < u64{b} + c; })});
  ops.add("subbrev_co_u32 subrev_co_ci_u32", {"u:uum",
          each([](u32 a, u32 b, u32 c) { return b - a - c; }),
          each([](u32 a, u32 b, u32 c) { return b < u64{a} + c; })});
}

void add_products(VectorOps& ops) {
  add_both(ops, "mul_lo_u32", "u:uu", "mul_lo_u16", "w:ww", [](u32 a, u32 b) { return a * b; });
  ops.add("mul_hi_u32", "u:uu", [](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; });
  ops.add("mul_hi_i32", "i:ii", [](i32 a, i32 b) -> u32 { return i64{a} * b >> 32; });
  ops.add_exact<u32>("mul_u32_u24", "u:uu", [](u32 a, u32 b) { return u24(a) * u24(b); });
  ops.add_exact<i32>("mul_i32_i24", "i:ii", [](u32 a, u32 b) { return i24(a) * i24(b); });
  ops.add("mul_hi_u32_u24", "u:uu", [](u32 a, u32 b) -> u32 { return u24(a) * u24(b) >> 32; });
  ops.add("mul_hi_i32_i24", "i:ii", [](u32 a, u32 b) -> u32 { return i24(a) * i24(b) >> 32; });
  ops.add_exact<u32>("mad_u32_u24", "u:uuu", [](u32 a, u32 b, u32 c) { return u24(a) * u24(b) + c; });
  ops.add_exact<i32>("mad_i32_i24", "i:iii", [](u32 a, u32 b, i32 c) { return i24(a) * i24(b) + c; });
  const auto unsigned_mad = [](u32 a, u32 b, u32 c) { return i64{a} * b + c; };
  const auto signed_mad = [](i32 a, i32 b, i32 c) { return i64{a} * b + c; };
  ops.add_exact<u16>("mad_u16 mad_legacy_u16", "w:www", unsigned_mad);
  ops.add_exact<i16>("mad_i16 mad_legacy_i16", "s:sss", signed_mad);
  ops.add_exact<u32>("mad_u32_u16", "u:wwu", unsigned_mad);
  ops.add_exact<i32>("mad_i32_i16", "i:ssi", signed_mad);
  ops.add("mad_u64_u32 mad_co_u64_u32", {"U:uuU",
          each([](u32 a, u32 b, u64 c) { return u64{a} * b + c; }),
          each([](u32 a, u32 b, u64 c) { return u64{a} * b + c < c; })});
  ops.add("mad_i64_i32 mad_co_i64_i32", {"I:iiI",
          each([](i32 a, i32 b, u64 c) { return static_cast<u64>(i64{a} * b) + c; }),
          each([](i32 a, i32 b, i64 c) { return __int128{i64{a} * b} + c < 0; })});

  ops.add_exact<u32>("dot2_u32_u16", "u:WWu", [](u32 a, u32 b, u32 c) { return dot<16>(a, false, b, false) + c; });
  ops.add_exact<u32>("dot4_u32_u8", "u:uuu", [](u32 a, u32 b, u32 c) { return dot<8>(a, false, b, false) + c; });
  ops.add_exact<u32>("dot8_u32_u4", "u:uuu", [](u32 a, u32 b, u32 c) { return dot<4>(a, false, b, false) + c; });
  ops.add_exact<i32>("dot2_i32_i16 dot2c_i32_i16", "i:WWi", [](u32 a, u32 b, i32 c) {
    return dot<16>(a, true, b, true) + c; });
  ops.add_exact<i32>("dot4_i32_i8 dot4c_i32_i8", "i:uui", [](u32 a, u32 b, i32 c) {
    return dot<8>(a, true, b, true) + c; });
  ops.add_exact<i32>("dot8_i32_i4 dot8c_i32_i4", "i:uui", [](u32 a, u32 b, i32 c) {
    return dot<4>(a, true, b, true) + c; });
  ops.add_exact<i32>("dot4_i32_iu8", "i:uuiN", [](u32 a, u32 b, i32 c, u32 signs) {
    return dot<8>(a, (signs & 1) != 0, b, (signs & 2) != 0) + c; });
  ops.add_exact<i32>("dot8_i32_iu4", "i:uuiN", [](u32 a, u32 b, i32 c, u32 signs) {
    return dot<4>(a, (signs & 1) != 0, b, (signs & 2) != 0) + c; });
}

template <class T>
void add_extremes(VectorOps& ops, const std::string& sign, StringRef wide, StringRef narrow) {
  const auto add = [&](const std::string& name, unsigned sources, auto function) {
    add_both(ops, name + "_" + sign + "32", wide.take_front(2 + sources),
             name + "_" + sign + "16", narrow.take_front(2 + sources), function);
  };
  add("min", 2, [](T a, T b) { return std::min(a, b); });
  add("max", 2, [](T a, T b) { return std::max(a, b); });
  add("min3", 3, [](T a, T b, T c) { return std::min(std::min(a, b), c); });
  add("max3", 3, [](T a, T b, T c) { return std::max(std::max(a, b), c); });
  add("minmax", 3, [](T a, T b, T c) { return std::max(std::min(a, b), c); });
  add("maxmin", 3, [](T a, T b, T c) { return std::min(std::max(a, b), c); });
  add("med3", 3, [](T a, T b, T c) { return median(a, b, c); });
}
// clang-format on

}  // namespace

void add_integer_ops(VectorOps& ops) {
  add_bitwise(ops);
  add_shifts(ops);
  add_sums(ops);
  add_products(ops);
  add_extremes<u32>(ops, "u", "u:uuu", "w:www");
  add_extremes<i32>(ops, "i", "i:iii", "s:sss");
}

}  // namespace wavejit::emulator::isa
