// The back end converts an integer to a bfloat by way of a float, and so rounds twice. The bits
// that a float cannot hold are first gathered into its last one, which leaves only the second
// rounding.
#include "codegen/mends/mends.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace wavejit::mends {

void round_integers_once(llvm::Function& function) {
  constexpr unsigned float_precision = 24;
  for (llvm::Instruction& conversion : llvm::instructions(function)) {
    if (!llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst>(conversion) ||
        !conversion.getType()->getScalarType()->isBFloatTy())
      continue;
    const bool is_signed = llvm::isa<llvm::SIToFPInst>(conversion);
    llvm::Value* number = conversion.getOperand(0);
    const llvm::DataLayout& layout = function.getDataLayout();
    if ((is_signed
             ? llvm::ComputeMaxSignificantBits(number, layout) - 1
             : llvm::computeKnownBits(number, layout).countMaxActiveBits()) <= float_precision)
      continue;
    llvm::IRBuilder<> builder(&conversion);
    llvm::Type* type = number->getType();
    number = builder.CreateFreeze(number);
    llvm::Value* size =
        is_signed
            ? builder.CreateXor(number, builder.CreateAShr(number, type->getScalarSizeInBits() - 1))
            : number;
    llvm::Value* unused = builder.CreateBinaryIntrinsic(
        llvm::Intrinsic::ctlz, builder.CreateOr(size, 1), builder.getTrue());
    llvm::Value* lost = builder.CreateLShr(
        builder.CreateLShr(llvm::Constant::getAllOnesValue(type), float_precision), unused);
    // The sum carries into the last bit that stays, unless the lost ones are all zero.
    llvm::Value* carry = builder.CreateAdd(builder.CreateAnd(number, lost), lost);
    conversion.setOperand(
        0, builder.CreateAnd(builder.CreateOr(number, carry), builder.CreateNot(lost)));
  }
}

}  // namespace wavejit::mends
