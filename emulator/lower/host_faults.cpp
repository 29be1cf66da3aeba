// LLVM 22's back end for x86 gets some intrinsics wrong, so the CPU device spells them out.
#include "emulator/lower/lowering.h"

namespace wavejit::emulator {
namespace {

using Builder = llvm::IRBuilder<>;
using llvm::Value;
namespace id = llvm::Intrinsic;

/// It loses exponents of a vector of halves. A float holds each result exactly.
Value* scale_halves(Builder& builder, llvm::CallInst& call) {
  Value* result = call.getArgOperand(0);
  for (unsigned i = 0; i < llvm::cast<llvm::FixedVectorType>(call.getType())->getNumElements();
       ++i) {
    Value* wide =
        builder.CreateFPExt(builder.CreateExtractElement(result, i), builder.getFloatTy());
    wide = builder.CreateLdexp(wide, builder.CreateExtractElement(call.getArgOperand(1), i));
    result = builder.CreateInsertElement(
        result, builder.CreateFPTrunc(wide, call.getType()->getScalarType()), i);
  }
  return result;
}

/// It lets a NaN win against an operand that it knows to be no zero.
Value* extreme_number(Builder& builder, llvm::CallInst& call, id::ID of_numbers) {
  Value* a = builder.CreateFreeze(call.getArgOperand(0));
  Value* b = builder.CreateFreeze(call.getArgOperand(1));
  Value* first = builder.CreateSelect(builder.CreateFCmpUNO(a, a), b, a);
  return builder.CreateBinaryIntrinsic(of_numbers, first,
                                       builder.CreateSelect(builder.CreateFCmpUNO(b, b), a, b));
}

}  // namespace

Value* avoid_host_faults(Builder& builder, llvm::CallInst& call) {
  switch (call.getIntrinsicID()) {
  case id::ldexp:
    return call.getType()->isVectorTy() && call.getType()->getScalarSizeInBits() == 16
               ? scale_halves(builder, call)
               : nullptr;
  case id::minimumnum: return extreme_number(builder, call, id::minimum);
  case id::maximumnum: return extreme_number(builder, call, id::maximum);
  default: return nullptr;
  }
}

}  // namespace wavejit::emulator
