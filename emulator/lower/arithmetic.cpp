// Plain arithmetic, and the math intrinsics.
#include "emulator/lower/lowering.h"
#include "emulator/ops/scalar_ops.h"

#include <numbers>

namespace wavejit::emulator {
namespace {

using llvm::ConstantFP;
using llvm::ConstantInt;
using llvm::Instruction;
using llvm::Value;
using Builder = llvm::IRBuilder<>;
namespace id = llvm::Intrinsic;

Value* flush_denormal(Builder& builder, Value* value) {
  Value* zero = builder.CreateCopySign(ConstantFP::getZero(value->getType()), value);
  return builder.CreateSelect(builder.createIsFPClass(value, llvm::fcSubnormal), zero, value);
}

/// Whether it is arithmetic that follows the denormal and overflow modes.
bool follows_mode(const Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
    return llvm::is_contained<std::initializer_list<id::ID>>(
        {id::fma, id::fmuladd, id::canonicalize, id::sqrt, id::ldexp, id::exp, id::exp2},
        call->getIntrinsicID());
  return llvm::isa<llvm::BinaryOperator, llvm::FCmpInst, llvm::FPTruncInst, llvm::FPExtInst>(
      instruction);
}

/// Puts what `change` makes of an instruction's result in its place.
void change_result(Lowering& lowering, Instruction& instruction,
                   llvm::function_ref<Value*(Value*)> change) {
  const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(instruction.uses()));
  lowering.builder.SetInsertPoint(instruction.getNextNode());
  Value* changed = change(&instruction);
  for (llvm::Use* use : uses) use->set(changed);
  lowering.at(&instruction);
}

void apply_modes(Lowering& lowering, Instruction& instruction) {
  Builder& builder = lowering.builder;
  const auto flushes = [&](const Value* value) {
    const llvm::Type* type = value->getType()->getScalarType();
    return type->isFloatingPointTy() &&
           instruction.getFunction()->getDenormalMode(type->getFltSemantics()).outputsAreZero();
  };
  for (llvm::Use& operand : instruction.operands())
    if (flushes(operand)) operand.set(flush_denormal(builder, operand));
  if (flushes(&instruction))
    change_result(lowering, instruction, [&](Value* in) { return flush_denormal(builder, in); });

  llvm::Type* type = instruction.getType();
  if (!lowering.sets_mode || !type->getScalarType()->isHalfTy()) return;
  change_result(lowering, instruction, [&](Value* result) {
    Value* overflow = builder.createIsFPClass(result, llvm::fcInf);
    for (Value* operand : instruction.operand_values())
      if (operand->getType()->isFPOrFPVectorTy())
        overflow = builder.CreateAnd(overflow, builder.createIsFPClass(operand, llvm::fcFinite));
    Value* largest = builder.CreateCopySign(ConstantFP::get(type, 65504), result);
    Value* clamped = builder.CreateSelect(overflow, largest, result);
    return builder.CreateSelect(
        builder.CreateIsNotNull(builder.CreateAnd(lowering.mode(), mode_saturate_bit)), clamped,
        result);
  });
}

/// A GPU divides by zero without a trap, as masked-off lanes often do.
void guard_division(Builder& builder, Instruction& division, bool is_signed) {
  llvm::Type* type = division.getType();
  const auto* known = llvm::dyn_cast<ConstantInt>(division.getOperand(1));
  if (known && !known->isZero() && !known->isMinusOne()) return;
  Value* divisor = builder.CreateFreeze(division.getOperand(1));
  Value* traps = builder.CreateIsNull(divisor);
  if (is_signed) {
    division.setOperand(0, builder.CreateFreeze(division.getOperand(0)));
    const auto lowest = llvm::APInt::getSignedMinValue(type->getScalarSizeInBits());
    Value* is_lowest = builder.CreateICmpEQ(division.getOperand(0), ConstantInt::get(type, lowest));
    Value* negates = builder.CreateICmpEQ(divisor, ConstantInt::getAllOnesValue(type));
    traps = builder.CreateOr(traps, builder.CreateAnd(is_lowest, negates));
  }
  division.setOperand(1, builder.CreateSelect(traps, ConstantInt::get(type, 1), divisor));
}

/// Rounds in integers, which is quicker than the host's call of its library.
Value* round_to_bfloat(Builder& builder, Value* value, llvm::Type* result) {
  Value* bits = builder.CreateBitCast(value, result->getWithNewType(builder.getInt32Ty()));
  Value* bias = builder.CreateAdd(builder.CreateAnd(builder.CreateLShr(bits, 16), 1),
                                  ConstantInt::get(bits->getType(), 0x7fff));
  Value* rounded = builder.CreateAdd(bits, bias);
  Value* quiet = builder.CreateOr(bits, 0x400000);
  bits = builder.CreateSelect(builder.CreateFCmpUNO(value, value), quiet, rounded);
  return builder.CreateBitCast(builder.CreateTrunc(builder.CreateLShr(bits, 16),
                                                   result->getWithNewType(builder.getInt16Ty())),
                               result);
}

void lower_instruction(Lowering& lowering, Instruction& instruction) {
  Builder& builder = lowering.builder;
  llvm::Type* type = instruction.getType();
  const unsigned width = type->getScalarSizeInBits();
  switch (instruction.getOpcode()) {
  case Instruction::UDiv:
  case Instruction::URem: return guard_division(builder, instruction, false);
  case Instruction::SDiv:
  case Instruction::SRem: return guard_division(builder, instruction, true);
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    if (width >= 16 && llvm::isPowerOf2_32(width))
      instruction.setOperand(1, builder.CreateAnd(instruction.getOperand(1), width - 1));
    return;
  case Instruction::FPToSI:
  case Instruction::FPToUI:
    if (width != 32) return;
    return lowering.replace(builder.CreateIntrinsic(
        type, llvm::isa<llvm::FPToSIInst>(instruction) ? id::fptosi_sat : id::fptoui_sat,
        {instruction.getOperand(0)}));
  case Instruction::FPTrunc:
    if (type->getScalarType()->isBFloatTy() &&
        instruction.getOperand(0)->getType()->getScalarType()->isFloatTy())
      lowering.replace(round_to_bfloat(builder, instruction.getOperand(0), type));
    return;
  case Instruction::Call:
    if (Value* result = avoid_host_faults(builder, llvm::cast<llvm::CallInst>(instruction)))
      lowering.replace(result);
    return;
  default: return;
  }
}

/// The transcendental unit. It works in f32 without denormals, or in the other types with them.
Value* transcendental(Builder& builder, id::ID which, Value* x) {
  llvm::Type* type = x->getType();
  if (type->isFloatTy()) x = flush_denormal(builder, x);
  if (type->is16bitFPTy()) x = builder.CreateFPExt(x, builder.getFloatTy());
  Value* one = ConstantFP::get(x->getType(), 1);
  const auto apply = [&](id::ID op, Value* in) { return builder.CreateUnaryIntrinsic(op, in); };
  const auto of_turns = [&](id::ID op) {
    Value* turns = builder.CreateFPExt(x, builder.getDoubleTy());
    turns = builder.CreateFSub(turns, apply(id::rint, turns));
    return apply(
        op, builder.CreateFMul(turns, ConstantFP::get(turns->getType(), 2 * std::numbers::pi)));
  };
  Value* result = nullptr;
  switch (which) {
  case id::amdgcn_rcp: result = builder.CreateFDiv(one, x); break;
  case id::amdgcn_sqrt: result = apply(id::sqrt, x); break;
  case id::amdgcn_exp2: result = apply(id::exp2, x); break;
  case id::amdgcn_log: result = apply(id::log2, x); break;
  case id::amdgcn_tanh: result = apply(id::tanh, x); break;
  case id::amdgcn_sin: result = of_turns(id::sin); break;
  case id::amdgcn_cos: result = of_turns(id::cos); break;
  default: result = builder.CreateFDiv(one, apply(id::sqrt, x));
  }
  result = builder.CreateFPTrunc(result, type);
  return type->isFloatTy() ? flush_denormal(builder, result) : result;
}

Value* fraction(Builder& builder, Value* x) {
  llvm::APFloat below_one(x->getType()->getFltSemantics(), 1);
  below_one.next(true);
  Value* limit = ConstantFP::get(x->getType(), below_one);
  Value* rest = builder.CreateFSub(x, builder.CreateUnaryIntrinsic(id::floor, x));
  return builder.CreateSelect(builder.CreateFCmpOGT(rest, limit), limit, rest);
}

Value* is_in_class(Builder& builder, Value* x, Value* mask) {
  if (const auto* known = llvm::dyn_cast<ConstantInt>(mask))
    return builder.createIsFPClass(x, known->getZExtValue() & llvm::fcAllFlags);
  Value* own = builder.getInt32(0);
  for (unsigned bit = 1; bit < llvm::fcAllFlags; bit *= 2)
    own = builder.CreateSelect(builder.createIsFPClass(x, bit), builder.getInt32(bit), own);
  return builder.CreateIsNotNull(builder.CreateAnd(own, mask));
}

Value* median(Builder& builder, Value* a, Value* b, Value* c) {
  Value* low = builder.CreateMinNum(a, b);
  Value* middle = builder.CreateMaxNum(low, builder.CreateMinNum(builder.CreateMaxNum(a, b), c));
  Value* lowest = builder.CreateMinNum(low, c);
  Value* any_nan = builder.CreateFCmpUNO(a, b);
  return builder.CreateSelect(builder.CreateOr(any_nan, builder.CreateFCmpUNO(c, c)), lowest,
                              middle);
}

/// In DirectX 9's product, zero times anything is zero.
Value* legacy_product(Builder& builder, llvm::IntrinsicInst& call) {
  Value* zero = ConstantFP::getZero(call.getType());
  Value* any_zero = builder.CreateFCmpOEQ(call.getArgOperand(0), zero);
  any_zero = builder.CreateOr(any_zero, builder.CreateFCmpOEQ(call.getArgOperand(1), zero));
  Value* a = builder.CreateSelect(any_zero, zero, call.getArgOperand(0));
  Value* b = builder.CreateSelect(any_zero, zero, call.getArgOperand(1));
  return call.arg_size() == 2 ? builder.CreateFMul(a, b)
                              : builder.CreateFMA(a, b, call.getArgOperand(2));
}

Value* product_of_24_bits(Builder& builder, llvm::IntrinsicInst& call, bool is_signed, bool high) {
  std::array<Value*, 2> wide{};
  for (unsigned i = 0; i < 2; ++i)
    wide[i] =
        builder.CreateIntCast(builder.CreateTrunc(call.getArgOperand(i), builder.getIntNTy(24)),
                              builder.getInt64Ty(), is_signed);
  return builder.CreateTrunc(builder.CreateLShr(builder.CreateMul(wide[0], wide[1]), high ? 32 : 0),
                             call.getType());
}

Value* integer_dot(Lowering& lowering, llvm::IntrinsicInst& call) {
  Builder& builder = lowering.builder;
  const llvm::StringRef name = short_name(call);
  const unsigned width = 32 / (name.back() - '0');
  const bool mixed = name.starts_with("su");  // each operand comes after a flag for its sign
  const bool is_signed = name.front() == 's';
  const auto element = [&](unsigned operand, unsigned shift) {
    Value* bits = lowering.to_bits(call.getArgOperand(mixed ? 2 * operand + 1 : operand), 32);
    bits = builder.CreateTrunc(builder.CreateLShr(bits, shift), builder.getIntNTy(width));
    return builder.CreateIntCast(bits, lowering.i64,
                                 mixed ? immediate(call, 2 * operand) != 0 : is_signed);
  };
  Value* sum =
      builder.CreateIntCast(call.getArgOperand(call.arg_size() - 2), lowering.i64, is_signed);
  for (unsigned shift = 0; shift < 32; shift += width) {
    Value* first = element(0, shift);
    sum = builder.CreateAdd(sum, builder.CreateMul(first, element(1, shift)));
  }
  if (immediate(call, call.arg_size() - 1) != 0) {
    sum = builder.CreateBinaryIntrinsic(id::smin, sum,
                                        builder.getInt64(is_signed ? INT32_MAX : UINT32_MAX));
    sum = builder.CreateBinaryIntrinsic(id::smax, sum,
                                        ConstantInt::getSigned(lowering.i64, INT32_MIN));
  }
  return builder.CreateTrunc(sum, lowering.i32);
}

Value* float_dot(Lowering& lowering, llvm::IntrinsicInst& call) {
  Builder& builder = lowering.builder;
  llvm::Type* wide = builder.getDoubleTy();
  Value* sum = builder.CreateFPExt(call.getArgOperand(2), wide);
  for (unsigned i = 0; i < 2; ++i) {
    Value* a = builder.CreateFPExt(builder.CreateExtractElement(call.getArgOperand(0), i), wide);
    Value* b = builder.CreateFPExt(builder.CreateExtractElement(call.getArgOperand(1), i), wide);
    sum = builder.CreateFAdd(sum, builder.CreateFMul(a, b));
  }
  // The clamp bit is ignored: ROCm's `__ockl_fdot2` always sets it, and means a plain dot product.
  return builder.CreateFPTrunc(sum, call.getType());
}

Value* truth_table(Builder& builder, llvm::IntrinsicInst& call) {
  Value* result = llvm::Constant::getNullValue(call.getType());
  for (unsigned row = 0; row < 8; ++row) {
    if ((immediate(call, 3) >> row & 1) == 0) continue;
    Value* term = llvm::Constant::getAllOnesValue(call.getType());
    for (unsigned i = 0; i < 3; ++i) {
      Value* operand = call.getArgOperand(i);
      term = builder.CreateAnd(term, row >> (2 - i) & 1 ? operand : builder.CreateNot(operand));
    }
    result = builder.CreateOr(result, term);
  }
  return result;
}

/// The host takes on the wave's rounding mode for this one operation.
void round_by_mode(Lowering& lowering, llvm::ConstrainedFPIntrinsic& call) {
  Builder& builder = lowering.builder;
  const unsigned field = call.getType()->getScalarType()->isFloatTy() ? 0 : 2;
  lowering.call("set_rounding", builder.getVoidTy(),
                {builder.CreateAnd(builder.CreateLShr(lowering.mode(), field), 3)});
  builder.SetInsertPoint(call.getNextNode());
  lowering.call("set_rounding", builder.getVoidTy(), {builder.getInt32(0)});
}

/// Null unless it is one of the math intrinsics.
Value* compute(Lowering& lowering, llvm::IntrinsicInst& call) {
  Builder& builder = lowering.builder;
  if (call.arg_empty()) return nullptr;
  Value* x = call.getArgOperand(0);
  const auto split = [&](unsigned part) {
    return builder.CreateExtractValue(
        builder.CreateIntrinsic(id::frexp, {x->getType(), lowering.i32}, {x}), part);
  };
  switch (call.getIntrinsicID()) {
  case id::amdgcn_cos:
  case id::amdgcn_exp2:
  case id::amdgcn_log:
  case id::amdgcn_rcp:
  case id::amdgcn_rsq:
  case id::amdgcn_sin:
  case id::amdgcn_sqrt:
  case id::amdgcn_tanh: return transcendental(builder, call.getIntrinsicID(), x);
  case id::canonicalize: return x;  // `apply_modes` has flushed it
  case id::amdgcn_fract: return fraction(builder, x);
  case id::amdgcn_frexp_mant: return split(0);
  case id::amdgcn_frexp_exp: {
    Value* exponent = builder.CreateSExtOrTrunc(split(1), call.getType());
    return builder.CreateSelect(builder.createIsFPClass(x, llvm::fcFinite), exponent,
                                llvm::Constant::getNullValue(call.getType()));
  }
  case id::amdgcn_class: return is_in_class(builder, x, call.getArgOperand(1));
  case id::amdgcn_fmed3: return median(builder, x, call.getArgOperand(1), call.getArgOperand(2));
  case id::amdgcn_fdiv_fast:
    return flush_denormal(builder, builder.CreateFDiv(x, call.getArgOperand(1)));
  case id::amdgcn_fmad_ftz: {
    Value* a = flush_denormal(builder, x);
    Value* product = builder.CreateFMul(a, flush_denormal(builder, call.getArgOperand(1)));
    product = flush_denormal(builder, product);
    return flush_denormal(
        builder, builder.CreateFAdd(product, flush_denormal(builder, call.getArgOperand(2))));
  }
  case id::amdgcn_rsq_clamp: {
    Value* root = transcendental(builder, id::amdgcn_rsq, x);
    Value* largest =
        ConstantFP::get(x->getType(), llvm::APFloat::getLargest(x->getType()->getFltSemantics()));
    return builder.CreateMaxNum(builder.CreateMinNum(root, largest), builder.CreateFNeg(largest));
  }
  case id::amdgcn_fma_legacy:
  case id::amdgcn_fmul_legacy: return legacy_product(builder, call);
  case id::amdgcn_mul_i24: return product_of_24_bits(builder, call, true, false);
  case id::amdgcn_mul_u24: return product_of_24_bits(builder, call, false, false);
  case id::amdgcn_mulhi_i24: return product_of_24_bits(builder, call, true, true);
  case id::amdgcn_mulhi_u24: return product_of_24_bits(builder, call, false, true);
  case id::amdgcn_sdot2:
  case id::amdgcn_sdot4:
  case id::amdgcn_sdot8:
  case id::amdgcn_sudot4:
  case id::amdgcn_sudot8:
  case id::amdgcn_udot2:
  case id::amdgcn_udot4:
  case id::amdgcn_udot8: return integer_dot(lowering, call);
  case id::amdgcn_fdot2:
  case id::amdgcn_fdot2_bf16_bf16:
  case id::amdgcn_fdot2_f16_f16:
  case id::amdgcn_fdot2_f32_bf16:
  case id::amdgcn_fdot2c_f32_bf16: return float_dot(lowering, call);
  case id::amdgcn_bitop3: return truth_table(builder, call);
  default: break;
  }
  llvm::StringRef name = call.getCalledFunction()->getName();
  if (!name.consume_front("llvm.amdgcn.") || !find_scalar_op(name)) name = short_name(call);
  if (!find_scalar_op(name)) return nullptr;
  llvm::SmallVector<Value*> operands(3, builder.getInt64(0));
  for (unsigned i = 0; i < call.arg_size(); ++i)
    operands[i] = lowering.to_bits(call.getArgOperand(i), 64);
  return lowering.from_bits(lowering.call_pure("op." + name, lowering.i64, operands),
                            call.getType());
}

/// Fuses as a GPU would. Left to the host's optimiser, results would depend on the checks that are
/// on.
void contract(Lowering& lowering, Instruction& sum) {
  const bool subtracts = sum.getOpcode() == Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != Instruction::FAdd) || !sum.hasAllowContract() ||
      sum.getType()->getScalarType()->is16bitFPTy())
    return;
  for (const unsigned side : {0, 1}) {
    auto* product = llvm::dyn_cast<Instruction>(sum.getOperand(side));
    if (!product || product->getOpcode() != Instruction::FMul || !product->hasAllowContract() ||
        !product->hasOneUse())
      continue;
    lowering.at(&sum);
    std::array operands{product->getOperand(0), product->getOperand(1), sum.getOperand(1 - side)};
    if (Value*& negated = operands[side == 0 ? 2 : 0]; subtracts)
      negated = lowering.builder.CreateFNeg(negated);
    return lowering.replace(
        lowering.builder.CreateIntrinsic(id::fmuladd, {sum.getType()}, operands));
  }
}

}  // namespace

void lower_arithmetic(Lowering& lowering) {
  for (Instruction* instruction : lowering.instructions()) contract(lowering, *instruction);
  for (Instruction* instruction : lowering.instructions()) {
    lowering.at(instruction);
    // The host's liberties with fast math are not the GPU's.
    if (llvm::isa<llvm::FPMathOperator>(instruction))
      instruction->copyFastMathFlags(llvm::FastMathFlags());
    if (follows_mode(*instruction)) apply_modes(lowering, *instruction);
    lower_instruction(lowering, *instruction);
  }
}

bool lower_math(Lowering& lowering, llvm::IntrinsicInst& call) {
  if (auto* constrained = llvm::dyn_cast<llvm::ConstrainedFPIntrinsic>(&call)) {
    if (lowering.sets_mode) round_by_mode(lowering, *constrained);
    return true;
  }
  Value* result = compute(lowering, call);
  if (result) lowering.replace(result);
  return result != nullptr;
}

}  // namespace wavejit::emulator
