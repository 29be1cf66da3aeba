// LLVM divides narrow integers as floats, and wide ones that hold narrow values in 32 bits. Both
// short cuts go wrong. The float quotient can be one too large once the numerator passes 2^22, so
// `(a >> 8) % (b & 0xffffff)` can give 16777215. And the least value over -1 is cut to the width of
// its operands, so `sext(-128) / -1` is -128. The first kind of numerator is hidden from LLVM, and
// a quotient by -1 is worked out apart.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/opaque.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/KnownBits.h>

namespace wavejit::mends {
namespace {

using llvm::SDValue;
using llvm::Value;

/// The reciprocal errs by up to an ulp and the product by half of one, which 22 bits leave room
/// for.
constexpr unsigned exact_magnitude_bits = 22;
constexpr unsigned float_bits = 24;

class Division {
public:
  Division(llvm::BinaryOperator& division, llvm::AssumptionCache& assumptions)
      : division_(division), assumptions_(assumptions), builder_(&division),
        is_signed_(division.getOpcode() == llvm::Instruction::SDiv ||
                   division.getOpcode() == llvm::Instruction::SRem) {}

  /// LLVM looks at a vector element by element, and so must this.
  void guard() {
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(division_.getType());
    const unsigned count = vector != nullptr ? vector->getNumElements() : 1;
    llvm::SmallVector<llvm::Instruction*> made;
    const auto element = [&](unsigned operand, unsigned index) {
      Value* whole = division_.getOperand(operand);
      if (vector == nullptr) return whole;
      Value* part = builder_.CreateExtractElement(whole, index);
      if (auto* instruction = llvm::dyn_cast<llvm::Instruction>(part)) made.push_back(instruction);
      return part;
    };
    llvm::SmallVector<Operands> all;
    for (unsigned i = 0; i < count; ++i) all.push_back(judge(element(0, i), element(1, i)));
    if (llvm::none_of(all, [](const Operands& it) { return it.is_rough || it.may_overflow; })) {
      for (llvm::Instruction* instruction : made) instruction->eraseFromParent();
      return;
    }
    Value* result = llvm::PoisonValue::get(division_.getType());
    for (const auto& [index, operands] : llvm::enumerate(all))
      result = vector != nullptr ? builder_.CreateInsertElement(result, divide(operands), index)
                                 : divide(operands);
    division_.replaceAllUsesWith(result);
    division_.eraseFromParent();
  }

private:
  struct Operands {
    Value* numerator;
    Value* divisor;
    bool is_rough = false;
    bool may_overflow = false;
  };

  llvm::KnownBits known(const Value* value) const {
    return llvm::computeKnownBits(value, division_.getDataLayout(), &assumptions_, &division_);
  }
  /// With the sign's bit, if it has one.
  unsigned bits(const Value* value) const {
    return is_signed_ ? llvm::ComputeMaxSignificantBits(value, division_.getDataLayout(),
                                                        &assumptions_, &division_)
                      : known(value).countMaxActiveBits();
  }

  Operands judge(Value* numerator, Value* divisor) const {
    Operands operands{numerator, divisor};
    const unsigned width = numerator->getType()->getIntegerBitWidth();
    // These become multiplications and shifts.
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(divisor);
        constant != nullptr && (width <= 32 || constant->getValue().isPowerOf2()))
      return operands;
    const unsigned numerator_bits = bits(numerator);
    const unsigned both = std::max(numerator_bits, bits(divisor));
    operands.is_rough = both <= float_bits && numerator_bits > exact_magnitude_bits + is_signed_;
    const bool is_cut = both < width && (both <= float_bits || both == 32);
    operands.may_overflow = division_.getOpcode() == llvm::Instruction::SDiv && is_cut &&
                            numerator_bits == both && !known(numerator).isNonNegative() &&
                            known(divisor).Zero.isZero();
    return operands;
  }

  Value* divide(const Operands& operands) {
    llvm::Type* type = operands.numerator->getType();
    if (operands.is_rough) {
      const auto to = [&](Value* value, llvm::Type* other) {
        return builder_.CreateIntCast(value, other, is_signed_);
      };
      llvm::Type* word = builder_.getInt32Ty();
      return to(builder_.CreateBinOp(division_.getOpcode(),
                                     opaque(builder_, to(operands.numerator, word)),
                                     to(operands.divisor, word)),
                type);
    }
    Value* result =
        builder_.CreateBinOp(division_.getOpcode(), operands.numerator, operands.divisor);
    if (!operands.may_overflow) return result;
    return builder_.CreateSelect(
        builder_.CreateICmpEQ(operands.divisor, llvm::Constant::getAllOnesValue(type)),
        builder_.CreateNeg(operands.numerator), result);
  }

  llvm::BinaryOperator& division_;
  llvm::AssumptionCache& assumptions_;
  llvm::IRBuilder<> builder_;
  bool is_signed_;
};

/// Puts the right quotient by -1 into what LLVM made of a signed division with its remainder.
SDValue with_negation(SDValue division, SDValue lowered, llvm::SelectionDAG& dag) {
  const SDValue numerator = division.getOperand(0);
  const SDValue divisor = division.getOperand(1);
  if (dag.SignBitIsZero(numerator) || !dag.computeKnownBits(divisor).Zero.isZero()) return lowered;
  const llvm::SDLoc place(division);
  const llvm::EVT type = division.getValueType();
  const SDValue negates = dag.getSetCC(place, llvm::MVT::i1, divisor,
                                       dag.getAllOnesConstant(place, type), llvm::ISD::SETEQ);
  return dag.getMergeValues(
      {dag.getSelect(place, type, negates, dag.getNegative(numerator, place, type),
                     lowered.getOperand(0)),
       lowered.getOperand(1)},
      place);
}

}  // namespace

void guard_divisions(llvm::Function& function) {
  llvm::SmallVector<llvm::BinaryOperator*> divisions;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (instruction.isIntDivRem() && instruction.getType()->getScalarSizeInBits() <= 64)
      divisions.push_back(llvm::cast<llvm::BinaryOperator>(&instruction));
  llvm::AssumptionCache assumptions(function);
  for (llvm::BinaryOperator* division : divisions) Division(*division, assumptions).guard();
}

// What is left for the graph, which is all at level 0, meets the same short cuts there.
WAVEJIT_WRAP(SDValue, divide_as_floats,
             (const llvm::TargetLowering&, SDValue, llvm::SelectionDAG&, bool),
             "_ZNK4llvm20AMDGPUTargetLowering13LowerDIVREM24ENS_7SDValueERNS_12SelectionDAGEb");
WAVEJIT_WRAP(SDValue, divide_signed, (const llvm::TargetLowering&, SDValue, llvm::SelectionDAG&),
             "_ZNK4llvm20AMDGPUTargetLowering12LowerSDIVREMENS_7SDValueERNS_12SelectionDAGE");

SDValue divide_as_floats(const llvm::TargetLowering& lowering, SDValue division,
                         llvm::SelectionDAG& dag, bool is_signed) {
  // LLVM counts sign bits for an unsigned division too, and so takes huge values for small ones.
  const auto fits = [&](SDValue operand, unsigned bits) {
    return is_signed ? dag.ComputeMaxSignificantBits(operand) <= bits + 1
                     : dag.computeKnownBits(operand).countMaxActiveBits() <= bits;
  };
  if (!fits(division.getOperand(0), exact_magnitude_bits) ||
      !fits(division.getOperand(1), float_bits))
    return {};
  const SDValue lowered = stock_divide_as_floats(lowering, division, dag, is_signed);
  return lowered && is_signed ? with_negation(division, lowered, dag) : lowered;
}

SDValue divide_signed(const llvm::TargetLowering& lowering, SDValue division,
                      llvm::SelectionDAG& dag) {
  const SDValue lowered = stock_divide_signed(lowering, division, dag);
  const bool is_cut = division.getValueType() == llvm::MVT::i64 &&
                      dag.ComputeMaxSignificantBits(division.getOperand(0)) == 32 &&
                      dag.ComputeMaxSignificantBits(division.getOperand(1)) <= 32;
  return is_cut ? with_negation(division, lowered, dag) : lowered;
}

}  // namespace wavejit::mends
