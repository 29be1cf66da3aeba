// The back end has no code for some intrinsics on some types. It can crash on `llvm.copysign` of a
// `<1 x double>`, and gives up on `llvm.lround` of a bfloat and on `llvm.fshl` of an `i68`. A
// vector of one becomes its element, a bfloat is widened first, and the funnel becomes two shifts.
#include "codegen/mends/mends.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace wavejit::mends {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Value;

Value* shifts_for(llvm::CallInst& funnel) {
  llvm::Type* type = funnel.getType();
  const unsigned width = type->getScalarSizeInBits();
  if (width <= 64 || llvm::isPowerOf2_32(width)) return nullptr;
  llvm::IRBuilder<> builder(&funnel);
  Value* high = funnel.getArgOperand(0);
  Value* low = funnel.getArgOperand(1);
  Value* count = builder.CreateURem(builder.CreateFreeze(funnel.getArgOperand(2)),
                                    llvm::ConstantInt::get(type, width));
  Value* rest = builder.CreateSub(llvm::ConstantInt::get(type, width - 1), count);
  const bool is_left = funnel.getIntrinsicID() == id::fshl;
  high = is_left ? builder.CreateShl(high, count)
                 : builder.CreateShl(builder.CreateShl(high, 1), rest);
  low = is_left ? builder.CreateLShr(builder.CreateLShr(low, 1), rest)
                : builder.CreateLShr(low, count);
  return builder.CreateOr(high, low);
}

Value* replacement_for(llvm::CallInst& call) {
  if (llvm::is_contained({id::fshl, id::fshr}, call.getIntrinsicID())) return shifts_for(call);
  llvm::IRBuilder<> builder(&call);
  Value* number = call.getArgOperand(0);
  llvm::Type* type = number->getType();
  if (call.getIntrinsicID() != id::copysign) {
    if (!type->getScalarType()->isBFloatTy()) return nullptr;
    return builder.CreateIntrinsic(
        call.getType(), call.getIntrinsicID(),
        builder.CreateFPExt(number, type->getWithNewType(builder.getFloatTy())));
  }
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  if (vector == nullptr || vector->getNumElements() != 1) return nullptr;
  const auto element = [&](unsigned operand) {
    return builder.CreateExtractElement(call.getArgOperand(operand), std::uint64_t{0});
  };
  return builder.CreateVectorSplat(1, builder.CreateCopySign(element(0), element(1)));
}

}  // namespace

void supply_missing_lowerings(const Unit& unit) {
  for (llvm::Function& function : unit.module) {
    if (!llvm::is_contained(
            {id::copysign, id::lround, id::llround, id::lrint, id::llrint, id::fshl, id::fshr},
            function.getIntrinsicID()))
      continue;
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      auto& call = *llvm::cast<llvm::CallInst>(user);
      if (Value* value = replacement_for(call)) {
        call.replaceAllUsesWith(value);
        call.eraseFromParent();
      }
    }
  }
}

}  // namespace wavejit::mends
