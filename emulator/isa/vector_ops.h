// The table of vector ALU instructions. A row also serves the packed, dual, DPP, SDWA and scalar
// forms of its instruction.
//
// A signature is the result's type, a colon, and the types of the sources:
//   u i    32 bits            w s    16 bits, which the row gets zero- or sign-extended
//   U I    64 bits            f d    float and double
//   h b    f16 and bf16, which the row gets and gives as floats
//   H B W  a pair of f16, of bf16 or of 16-bit integers, as one word
//   m      a lane's bit of a mask; VCC if the instruction names none
//   k c    the bits of an f16 or a double, with sign modifiers but no flushing
// A source that the instruction does not name is its destination. These are named by none:
//   L  the lane's number      E  whether the wave is in IEEE mode
//   T  the truth table        N  the `neg_lo` bits           R  whether approximations are rough
#pragma once

#include "emulator/isa/lanewise.h"

#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <limits>

namespace wavejit::emulator::isa {

struct VectorOp {
  StringRef signature;
  Loop result;
  Loop flag = nullptr;     ///< A second result, which is a mask.
  Loop clamped = nullptr;  ///< The integer result with the `clamp` bit.
};

class VectorOps {
public:
  /// `names` are mnemonics with spaces between, and without `v_`, `_nc` and `_num`.
  void add(StringRef names, const VectorOp& op);
  template <class Function>
  void add(StringRef names, StringRef signature, Function function) {
    add(names, {signature, each(function)});
  }
  /// For a function that gives its exact result, which wraps or is clamped to `Result`.
  template <class Result, class Function>
  void add_exact(StringRef names, StringRef signature, Function /*function*/) {
    add_exact<Result, Function>(names, signature, &Function::operator());
  }

  [[nodiscard]] const VectorOp* find(StringRef name) const {
    const auto found = ops_.find(name);
    return found != ops_.end() ? &found->second : nullptr;
  }

private:
  template <class Result, class Function, class... Parameters>
  void add_exact(StringRef names, StringRef signature, i64 (Function::*)(Parameters...) const) {
    using Limits = std::numeric_limits<Result>;
    add(names, {.signature = signature,
                .result = each([](Parameters... in) -> u32 { return Function()(in...); }),
                .clamped = each([](Parameters... in) -> u32 {
                  return std::clamp<i64>(Function()(in...), Limits::min(), Limits::max());
                })});
  }

  llvm::StringMap<VectorOp> ops_;
};

void add_integer_ops(VectorOps& ops);
void add_float_ops(VectorOps& ops);
void add_conversions(VectorOps& ops);
void add_comparisons(VectorOps& ops);
/// Those whose meaning the CPU device shares.
void add_shared_ops(VectorOps& ops);

/// Keeps a NaN signalling, as the minimum and maximum need.
inline float widen_half(u32 bits) {
  const u32 magnitude = (bits & 0x7fff) << 13;
  const u32 exponent = bits & 0x7c00;
  const u32 normal = magnitude + (exponent == 0x7c00 ? 224U << 23 : 112U << 23);
  const auto denormal = std::bit_cast<u32>(std::bit_cast<float>(normal + (1U << 23)) - 0x1p-14F);
  return std::bit_cast<float>((exponent == 0 ? denormal : normal) | (bits & 0x8000) << 16);
}

inline u32 narrow_to_half(float value) {
  return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
}

inline u32 narrow_to_bfloat(float value) {
  const auto bits = std::bit_cast<u32>(value);
  return (value != value ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >>
         16;  // NOLINT(misc-redundant-expression)
}

/// Rounds so that a second rounding to fewer bits gives what one rounding would.
inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  const auto bits = std::bit_cast<u32>(nearest);
  const bool is_inexact = nearest < value || nearest > value;
  const bool went_out = value < 0 ? nearest < value : nearest > value;
  return std::bit_cast<float>(is_inexact ? (bits - went_out) | 1 : bits);
}

}  // namespace wavejit::emulator::isa
