// Conversions to and from the small float formats.
#include "emulator/lower/lowering.h"
#include "emulator/ops/minifloat.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/FPEnv.h>

namespace wavejit::emulator {
namespace {

using llvm::Value;

/// A family of conversions. In `name`, `@` is the small format and `*` the wide one. Each letter of
/// `operands` is an operand: a `v`alue, the `s`cale, the `r`andom seed, the `o`ld contents of the
/// result, and the `i`ndex of the packed part. With `h`, the result goes into one half of `o`.
struct Conversion {
  llvm::StringRef name;
  bool narrows;
  llvm::StringRef operands;
};

constexpr auto conversions = std::to_array<Conversion>({
    {"cvt.f32.@", false, "vi"},
    {"cvt.pk.f32.@", false, "vi"},
    {"cvt.pk.@.f32", true, "vvoi"},
    {"cvt.sr.@.f32", true, "vroi"},
    {"cvt.scalef32.f32.@", false, "vsi"},
    {"cvt.scalef32.f16.@", false, "ovsih"},
    {"cvt.scalef32.pk.*.@", false, "vsi"},
    {"cvt.scalef32.pk.@.f32", true, "ovvsi"},
    {"cvt.scalef32.pk.@.*", true, "ovsi"},
    {"cvt.scalef32.sr.@.*", true, "ovrsi"},
    {"cvt.scalef32.pk32.*.@", false, "vs"},
    {"cvt.scalef32.pk32.@.*", true, "vs"},
});

constexpr auto small_formats = std::to_array<std::pair<llvm::StringRef, Format>>({
    {"fp8", Format::fp8},
    {"bf8", Format::bf8},
    {"fp6", Format::fp6},
    {"bf6", Format::bf6},
    {"fp4", Format::fp4},
});

/// The small format, if `name` fits the pattern.
std::optional<Format> format_in(llvm::StringRef pattern, llvm::StringRef name) {
  std::optional<Format> format;
  for (const llvm::StringRef expected : llvm::split(pattern, '.')) {
    llvm::StringRef part;
    std::tie(part, name) = name.split('.');
    if (expected == "@") {
      for (const auto& [spelling, small] : small_formats)
        if (part == spelling) format = small;
    } else if (expected == "*" ? part != "f32" && part != "f16" && part != "bf16"
                               : part != expected) {
      return {};
    }
  }
  return name.empty() ? format : std::nullopt;
}

unsigned element_count(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

Value* element_at(Lowering& lowering, Value* value, unsigned index) {
  if (value->getType()->isVectorTy()) value = lowering.builder.CreateExtractElement(value, index);
  return lowering.builder.CreateFPExt(value, lowering.builder.getDoubleTy());
}

Value* with_element(Lowering& lowering, Value* whole, Value* part, unsigned index) {
  if (!whole->getType()->isVectorTy()) return part;
  return lowering.builder.CreateInsertElement(whole, part, index);
}

Value* encode(Lowering& lowering, Value* value, Format format, Rounding rounding, Value* seed) {
  llvm::IRBuilder<>& builder = lowering.builder;
  Value* saturate = bits_of(format) > 8 ? builder.getInt32(0)
                                        : builder.CreateAnd(lowering.mode(), mode_saturate_bit);
  return lowering.call_pure("encode", lowering.i32,
                            {value, builder.getInt32(static_cast<unsigned>(format)),
                             builder.getInt32(static_cast<unsigned>(rounding)), saturate,
                             seed ? seed : builder.getInt32(0)});
}

class Converter {
public:
  Converter(Lowering& lowering, llvm::IntrinsicInst& call, llvm::StringRef roles, Format format)
      : lowering_(lowering), builder_(lowering.builder), call_(call), roles_(roles),
        format_(format), width_(bits_of(format)) {}

  Value* widen() {
    const bool into_half = roles_.contains('h');
    const unsigned count = into_half ? 1 : element_count(call_.getType());
    Value* packed = lowering_.to_bits(operand('v'), lowering_.bit_size(operand('v')->getType()));
    Value* result = into_half ? operand('o') : llvm::PoisonValue::get(call_.getType());
    Value* factor = scale();
    for (unsigned i = 0; i < count; ++i) {
      Value* bits = builder_.CreateLShr(packed, (index('i') * count + i) * width_);
      Value* value = lowering_.call_pure(
          "decode", builder_.getDoubleTy(),
          {lowering_.to_bits(bits, 32), builder_.getInt32(static_cast<unsigned>(format_))});
      // An f32 holds the product exactly unless it is out of range, so this rounds only once.
      value = builder_.CreateFPTrunc(builder_.CreateFMul(value, factor), builder_.getFloatTy());
      value = builder_.CreateFPTrunc(value, call_.getType()->getScalarType());
      result = with_element(lowering_, result, value, index('h') + i);
    }
    return result;
  }

  Value* narrow() {
    llvm::SmallVector<Value*> values;
    for (const auto& [role, argument] : llvm::zip(roles_, call_.args()))
      for (unsigned i = 0; role == 'v' && i < element_count(argument->getType()); ++i)
        values.push_back(element_at(lowering_, argument, i));
    const unsigned total = lowering_.bit_size(call_.getType());
    const unsigned first = index('i') * values.size() * width_;
    Value* result = builder_.getIntN(total, 0);
    if (Value* old = operand('o'))
      result = builder_.CreateAnd(
          lowering_.to_bits(old, total),
          ~llvm::APInt::getBitsSet(total, first, first + values.size() * width_));
    Value* factor = scale();
    for (const auto& [i, value] : llvm::enumerate(values)) {
      Value* bits =
          encode(lowering_, builder_.CreateFDiv(value, factor), format_,
                 operand('r') ? Rounding::stochastic : Rounding::nearest_even, operand('r'));
      result = builder_.CreateOr(
          result, builder_.CreateShl(lowering_.to_bits(bits, total), first + i * width_));
    }
    return lowering_.from_bits(result, call_.getType());
  }

private:
  [[nodiscard]] Value* operand(char role) const {
    return roles_.contains(role) ? call_.getArgOperand(roles_.find(role)) : nullptr;
  }
  [[nodiscard]] unsigned index(char role) const {
    return roles_.contains(role) ? immediate(call_, roles_.find(role)) & 3 : 0;
  }

  /// Only the exponent of the scale counts.
  Value* scale() {
    llvm::Type* wide = builder_.getDoubleTy();
    if (!operand('s')) return llvm::ConstantFP::get(wide, 1);
    Value* exponent =
        builder_.CreateAnd(builder_.CreateLShr(lowering_.to_bits(operand('s'), 64), 23), 255);
    Value* power = builder_.CreateBitCast(
        builder_.CreateShl(builder_.CreateAdd(exponent, builder_.getInt64(1023 - 127)), 52), wide);
    return builder_.CreateSelect(builder_.CreateICmpEQ(exponent, builder_.getInt64(255)),
                                 llvm::ConstantFP::getNaN(wide), power);
  }

  Lowering& lowering_;
  llvm::IRBuilder<>& builder_;
  llvm::IntrinsicInst& call_;
  llvm::StringRef roles_;
  Format format_;
  unsigned width_;
};

Value* truncate_with_rounding(Lowering& lowering, llvm::IntrinsicInst& call) {
  const auto* name = llvm::cast<llvm::MetadataAsValue>(call.getArgOperand(1))->getMetadata();
  Rounding rounding = Rounding::nearest_even;
  switch (*llvm::convertStrToRoundingMode(llvm::cast<llvm::MDString>(name)->getString())) {
  case llvm::RoundingMode::NearestTiesToEven: break;
  case llvm::RoundingMode::TowardPositive: rounding = Rounding::up; break;
  case llvm::RoundingMode::TowardNegative: rounding = Rounding::down; break;
  case llvm::RoundingMode::TowardZero: rounding = Rounding::toward_zero; break;
  default: lowering.refuse_call(" with this rounding");
  }
  llvm::Type* narrow = call.getType()->getScalarType();
  if (!narrow->is16bitFPTy()) lowering.refuse_call();
  Value* result = llvm::PoisonValue::get(call.getType());
  for (unsigned i = 0; i < element_count(call.getType()); ++i) {
    Value* bits = encode(lowering, element_at(lowering, call.getArgOperand(0), i),
                         narrow->isHalfTy() ? Format::f16 : Format::bf16, rounding, nullptr);
    result = with_element(lowering, result, lowering.from_bits(bits, narrow), i);
  }
  return result;
}

}  // namespace

bool lower_conversion(Lowering& lowering, llvm::IntrinsicInst& call) {
  if (call.getIntrinsicID() == llvm::Intrinsic::fptrunc_round) {
    lowering.replace(truncate_with_rounding(lowering, call));
    return true;
  }
  for (const Conversion& conversion : conversions) {
    std::optional<Format> format = format_in(conversion.name, short_name(call));
    if (!format) continue;
    if (lowering.fnuz) format = format == Format::fp8 ? Format::fp8_fnuz : Format::bf8_fnuz;
    Converter converter(lowering, call, conversion.operands, *format);
    lowering.replace(conversion.narrows ? converter.narrow() : converter.widen());
    return true;
  }
  return false;
}

}  // namespace wavejit::emulator
