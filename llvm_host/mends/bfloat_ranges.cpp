// LLVM does arithmetic in a narrower type if that has the precision of its operands. A half has the
// precision of a bfloat but not its range, so `half(float(big) * float(tiny))` became infinite.
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/Instructions.h>

namespace wavejit::mends {
namespace {

bool is_widened_bfloat(const llvm::Value* value) {
  const auto* cast = llvm::dyn_cast<llvm::FPExtInst>(value);
  return cast != nullptr && cast->getSrcTy()->getScalarType()->isBFloatTy();
}

}  // namespace

WAVEJIT_WRAP(llvm::Instruction*, combine_narrowing, (void*, llvm::FPTruncInst&),
             "_ZN4llvm16InstCombinerImpl12visitFPTruncERNS_11FPTruncInstE");

llvm::Instruction* combine_narrowing(void* combiner, llvm::FPTruncInst& narrowing) {
  const auto* arithmetic = llvm::dyn_cast<llvm::BinaryOperator>(narrowing.getOperand(0));
  // A remainder takes the type of its more precise operand, whatever the result's is.
  if (arithmetic != nullptr && llvm::any_of(arithmetic->operand_values(), is_widened_bfloat) &&
      (narrowing.getType()->getScalarType()->isHalfTy() ||
       arithmetic->getOpcode() == llvm::Instruction::FRem))
    return nullptr;
  return stock_combine_narrowing(combiner, narrowing);
}

}  // namespace wavejit::mends
