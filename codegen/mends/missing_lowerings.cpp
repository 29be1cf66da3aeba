// The back end has no code for some intrinsics on some types. It can crash on `llvm.copysign` of a
// `<1 x double>`, and gives up on `llvm.lround` of a bfloat. A vector of one becomes its element,
// and a bfloat is widened first.
#include "codegen/mends/mends.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace wavejit::mends {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Value;

Value* replacement_for(llvm::CallInst& call) {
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
    if (!llvm::is_contained({id::copysign, id::lround, id::llround, id::lrint, id::llrint},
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
