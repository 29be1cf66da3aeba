// The back end computes a power as exp2(y * log2(x)), so `pow(-2, 2)` is NaN. Exact powers have
// become calls of the device library by now. Those that may be approximate keep the quick form, on
// the base's magnitude, and get their sign here.
#include "codegen/mends/mends.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/KnownFPClass.h>

namespace wavejit::mends {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Value;

Value* signed_power(llvm::CallInst& call) {
  llvm::IRBuilder<> builder(&call);
  Value* base = call.getArgOperand(0);
  Value* exponent = call.getArgOperand(1);
  // Integers above 2048 have no 16-bit float.
  llvm::Type* type = base->getType()->getWithNewType(builder.getFloatTy());
  base = builder.CreateFPExt(base, type);
  Value* is_odd = nullptr;
  Value* is_undefined = nullptr;
  if (call.getIntrinsicID() == id::powi) {
    is_odd = builder.CreateTrunc(exponent, builder.getInt1Ty());
    exponent = builder.CreateSIToFP(exponent, builder.getFloatTy());
    if (const auto* vector = llvm::dyn_cast<llvm::VectorType>(type))
      exponent = builder.CreateVectorSplat(vector->getElementCount(), exponent);
  } else {
    const auto is_whole = [&](Value* value) {
      return builder.CreateFCmpOEQ(builder.CreateUnaryIntrinsic(id::trunc, value), value);
    };
    exponent = builder.CreateFPExt(exponent, type);
    Value* whole = is_whole(exponent);
    is_odd = builder.CreateXor(
        whole, builder.CreateAnd(whole, is_whole(builder.CreateFMul(
                                            exponent, llvm::ConstantFP::get(type, 0.5)))));
    if (!call.hasNoNaNs())
      is_undefined = builder.CreateAnd(
          builder.CreateNot(whole),
          builder.createIsFPClass(base, llvm::fcNegNormal | llvm::fcNegSubnormal));
  }
  Value* power = builder.CreateBinaryIntrinsic(
      id::pow, builder.CreateUnaryIntrinsic(id::fabs, base), exponent, &call);
  power = builder.CreateSelect(is_odd, builder.CreateCopySign(power, base), power);
  if (is_undefined != nullptr)
    power = builder.CreateSelect(is_undefined, llvm::ConstantFP::getQNaN(type), power);
  return builder.CreateFPTrunc(power, call.getType());
}

bool needs_sign(const llvm::CallInst& call) {
  // A constant integer exponent becomes a few multiplications, unless those are too large.
  if (call.getIntrinsicID() == id::powi && llvm::isa<llvm::ConstantInt>(call.getArgOperand(1)) &&
      !call.getFunction()->hasOptSize())
    return false;
  return call.getType()->getScalarSizeInBits() <= 32 &&
         !llvm::computeKnownFPClass(call.getArgOperand(0), call.getDataLayout())
              .isKnownNever(llvm::fcNegative);
}

}  // namespace

void give_powers_their_signs(const Unit& unit) {
  llvm::SmallVector<llvm::CallInst*> powers;
  for (llvm::Function& function : unit.module)
    if (function.getIntrinsicID() == id::pow || function.getIntrinsicID() == id::powi)
      for (llvm::User* user : function.users())
        if (auto* call = llvm::dyn_cast<llvm::CallInst>(user); call != nullptr && needs_sign(*call))
          powers.push_back(call);
  for (llvm::CallInst* power : powers) {
    power->replaceAllUsesWith(signed_power(*power));
    power->eraseFromParent();
  }
}

}  // namespace wavejit::mends
