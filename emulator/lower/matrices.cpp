// A matrix intrinsic becomes a site, with each lane's operands in memory.
#include "emulator/lower/lowering.h"
#include "emulator/ops/matrix.h"

#include <bit>

namespace wavejit::emulator {
namespace {

using llvm::Value;

struct Operands {
  Value* a;
  Value* b;
  Value* c;
};

/// Reads 16-bit floats, whatever type holds them, as f32.
Value* widen_operand(Lowering& lowering, Value* value, Format format) {
  llvm::IRBuilder<>& builder = lowering.builder;
  if (bits_of(format) != 16) return value;
  llvm::Type* narrow = format == Format::f16 ? builder.getHalfTy() : builder.getBFloatTy();
  auto* type = llvm::FixedVectorType::get(narrow, lowering.bit_size(value->getType()) / 16);
  return builder.CreateFPExt(builder.CreateBitCast(value, type),
                             type->getWithNewType(builder.getFloatTy()));
}

void store_operand(Lowering& lowering, Value* value, std::size_t offset) {
  Value* block = lowering.temporary(sizeof(MatrixOperands));
  lowering.trusted(lowering.builder.CreateAlignedStore(
      value, lowering.builder.CreatePtrAdd(block, lowering.builder.getInt64(offset)),
      llvm::Align(1)));
}

Operands read_scaled_mfma(Lowering& lowering, llvm::IntrinsicInst& call, MatrixSite& site) {
  static constexpr std::array formats{Format::fp8, Format::bf8, Format::fp6, Format::bf6,
                                      Format::fp4};
  if (immediate(call, 3) >= formats.size() || immediate(call, 4) >= formats.size())
    lowering.refuse_call(" with an unknown format");
  site.a = formats[immediate(call, 3)];
  site.b = formats[immediate(call, 4)];
  site.per_lane = 32;
  // The back end takes two constant zeros to ask for the instruction that has no scales.
  Value* zero = lowering.builder.getInt32(0);
  site.scaled = call.getArgOperand(6) != zero || call.getArgOperand(8) != zero;
  for (const auto& [selector, offset] : {std::pair(5U, offsetof(MatrixOperands, a_scale)),
                                         std::pair(7U, offsetof(MatrixOperands, b_scale))}) {
    Value* scale = lowering.builder.CreateLShr(call.getArgOperand(selector + 1),
                                               (immediate(call, selector) & 3) * 8);
    store_operand(lowering, lowering.to_bits(scale, 8), offset);
  }
  return {call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(2)};
}

Operands read_mfma(Lowering& lowering, llvm::IntrinsicInst& call, MatrixSite& site) {
  if (site.a == Format::f64) {
    const bool negates = !lowering.options.arch.starts_with("gfx90a");
    if (negates) site.negate = immediate(call, 5) & 7;
  } else {
    site.broadcast_bits = immediate(call, 3) & 7;
    site.broadcast_block = immediate(call, 4) & 15;
    site.b_pattern = immediate(call, 5) & 7;
  }
  if (lowering.options.arch.starts_with("gfx90a") && bits_of(site.a) == 16) site.flushed = site.a;
  for (Format* format : {&site.a, &site.b}) {
    if (lowering.fnuz && *format == Format::fp8) *format = Format::fp8_fnuz;
    if (lowering.fnuz && *format == Format::bf8) *format = Format::bf8_fnuz;
  }
  return {call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(2)};
}

Operands read_wmma(Lowering& lowering, llvm::IntrinsicInst& call, MatrixSite& site) {
  site.layout = lowering.generation == 11 ? MatrixLayout::rdna3 : MatrixLayout::rdna4;
  if (site.a != Format::u8 && site.a != Format::u4)
    return {call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(2)};
  const Format with_sign = site.a == Format::u8 ? Format::i8 : Format::i4;
  if (immediate(call, 0) != 0) site.a = with_sign;
  if (immediate(call, 2) != 0) site.b = with_sign;
  site.clamp = immediate(call, 5) != 0;
  return {call.getArgOperand(1), call.getArgOperand(3), call.getArgOperand(4)};
}

Value* multiply(Lowering& lowering, const MatrixSite& site, const Operands& operands) {
  const unsigned wave_size = lowering.wave_size();
  const unsigned vectors = site.size * site.blocks;
  if (site.per_lane == 0 || site.depth % site.per_lane != 0 ||
      vectors * site.depth > site.per_lane * wave_size ||
      lowering.bit_size(operands.c->getType()) * wave_size !=
          vectors * site.size * (site.a == Format::f64 ? 64 : 32))
    lowering.refuse_call(" with these types in a wave of " + llvm::Twine(wave_size));
  store_operand(lowering, widen_operand(lowering, operands.a, site.a), offsetof(MatrixOperands, a));
  store_operand(lowering, widen_operand(lowering, operands.b, site.b), offsetof(MatrixOperands, b));
  store_operand(lowering, operands.c, offsetof(MatrixOperands, c));
  Value* block = lowering.temporary(sizeof(MatrixOperands));
  lowering.meet({WaveOp::matrix, std::bit_cast<decltype(Site::immediates)>(site)}, {block});
  llvm::IRBuilder<>& builder = lowering.builder;
  return lowering.trusted(builder.CreateAlignedLoad(
      operands.c->getType(),
      builder.CreatePtrAdd(block, builder.getInt64(offsetof(MatrixOperands, c))), llvm::Align(1)));
}

/// A WMMA whose C and D have 16 bits. RDNA 3 has them in one half of each register.
Value* multiply_into_halves(Lowering& lowering, llvm::IntrinsicInst& call, const MatrixSite& site,
                            Operands operands) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const unsigned step = site.layout == MatrixLayout::rdna3 ? 2 : 1;
  const unsigned half = immediate(call, 3) % step;
  const unsigned count = lowering.bit_size(call.getType()) / 16;
  llvm::SmallVector<int> taken;
  llvm::SmallVector<int> merged;
  for (unsigned i = 0; i < count; ++i) {
    if (i % step == half) taken.push_back(static_cast<int>(i));
    merged.push_back(static_cast<int>(i % step == half ? count + i / step : i));
  }
  Value* old = widen_operand(lowering, operands.c, site.a);
  operands.c = builder.CreateShuffleVector(old, taken);
  Value* product = multiply(lowering, site, operands);
  taken.assign(count, 0);
  std::iota(taken.begin(), taken.begin() + count / step, 0);
  llvm::Type* narrow = site.a == Format::f16 ? builder.getHalfTy() : builder.getBFloatTy();
  Value* result = builder.CreateFPTrunc(builder.CreateShuffleVector(product, taken),
                                        old->getType()->getWithNewType(narrow));
  return builder.CreateShuffleVector(call.getArgOperand(2),
                                     builder.CreateBitCast(result, call.getType()), merged);
}

}  // namespace

bool lower_matrix(Lowering& lowering, llvm::IntrinsicInst& call) {
  const llvm::StringRef name = short_name(call);
  const MatrixShape* shape = find_matrix_shape(name);
  if (!shape) return false;
  MatrixSite site{shape->size, shape->depth, shape->blocks, MatrixLayout::cdna, shape->a, shape->b};
  const auto read = name.starts_with("wmma")         ? read_wmma
                    : name.starts_with("mfma.scale") ? read_scaled_mfma
                                                     : read_mfma;
  const Operands operands = read(lowering, call, site);
  if (site.per_lane == 0)
    site.per_lane = lowering.bit_size(operands.a->getType()) / bits_of(site.a);
  lowering.replace(call.getType()->getScalarSizeInBits() == 16
                       ? multiply_into_halves(lowering, call, site, operands)
                       : multiply(lowering, site, operands));
  return true;
}

}  // namespace wavejit::emulator
