// LLVM 22's back end for x86 gets some operations wrong, so the CPU device goes around them.
#include "emulator/lower/host_machine.h"
#include "emulator/lower/lowering.h"

#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Target/TargetMachine.h>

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

struct HostLowering : llvm::TargetLoweringBase {
  static void expand(const TargetLoweringBase& lowering, unsigned operation, llvm::MVT type) {
    void (TargetLoweringBase::*set)(unsigned, llvm::MVT, LegalizeAction) =
        &HostLowering::setOperationAction;
    (const_cast<TargetLoweringBase&>(lowering).*set)(operation, type, Expand);
  }
};

}  // namespace

/// Where only the sign of a float's bits is used, it takes that sign with one instruction. For a
/// bfloat it then looks at the wrong bit.
void avoid_host_folds(const llvm::Module& module, const llvm::TargetMachine& machine) {
  for (const llvm::Function& function : module)
    if (!function.isDeclaration())
      HostLowering::expand(*machine.getSubtargetImpl(function)->getTargetLowering(),
                           llvm::ISD::FGETSIGN, llvm::MVT::i32);
}

/// With AVX-512, it can take a flag from before the shuffle. So the flags move as bytes.
void widen_shuffled_flags(llvm::Function& function) {
  for (llvm::Instruction& it : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&it);
    if (shuffle == nullptr || !shuffle->getType()->isIntOrIntVectorTy(1)) continue;
    Builder builder(shuffle);
    llvm::Type* bytes = shuffle->getOperand(0)->getType()->getWithNewBitWidth(8);
    Value* first = builder.CreateSExt(shuffle->getOperand(0), bytes);
    Value* second = builder.CreateSExt(shuffle->getOperand(1), bytes);
    shuffle->replaceAllUsesWith(
        builder.CreateIsNeg(builder.CreateShuffleVector(first, second, shuffle->getShuffleMask())));
    shuffle->eraseFromParent();
  }
}

/// With AVX-512, it cannot pass a `<1 x i1>` to a function.
bool suits_quickest_back_end(const llvm::Module& module) {
  const auto holds_flags = [](const llvm::Type* type) {
    return type->isVectorTy() && type->isIntOrIntVectorTy(1);
  };
  for (const llvm::Function& function : module)
    for (const llvm::Instruction& it : llvm::instructions(function))
      if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&it);
          call != nullptr && call->getIntrinsicID() == id::not_intrinsic &&
          llvm::any_of(call->getFunctionType()->subtypes(), holds_flags))
        return false;
  return true;
}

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
