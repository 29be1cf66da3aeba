// The host's back end gets vectors such as `<3 x i48>` wrong, in arithmetic and in bit casts. So it
// is given their elements.
#include "codegen/mends/mends.h"
#include "emulator/lower/passes.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace wavejit::emulator {
namespace {

using llvm::Value;

Value* join(llvm::IRBuilder<>& builder, Value* value, llvm::Type* whole) {
  if (!mends::has_odd_elements(value->getType())) return builder.CreateBitCast(value, whole);
  const unsigned width = value->getType()->getScalarSizeInBits();
  Value* bits = llvm::Constant::getNullValue(whole);
  for (unsigned start = 0; start < whole->getIntegerBitWidth(); start += width) {
    Value* element = builder.CreateZExt(builder.CreateExtractElement(value, start / width), whole);
    bits = builder.CreateOr(builder.CreateShl(builder.CreateFreeze(element), start), bits);
  }
  return bits;
}

Value* cut(llvm::IRBuilder<>& builder, Value* bits, llvm::Type* type) {
  if (!mends::has_odd_elements(type)) return builder.CreateBitCast(bits, type);
  const unsigned width = type->getScalarSizeInBits();
  Value* vector = llvm::PoisonValue::get(type);
  for (unsigned start = 0; start < bits->getType()->getIntegerBitWidth(); start += width) {
    Value* element = builder.CreateTrunc(builder.CreateLShr(bits, start), type->getScalarType());
    vector = builder.CreateInsertElement(vector, element, start / width);
  }
  return vector;
}

}  // namespace

void split_odd_vectors(llvm::Module& module) {
  bool has_any = false;
  for (llvm::Function& function : module)
    for (llvm::Instruction& it : llvm::make_early_inc_range(llvm::instructions(function))) {
      const bool is_odd = mends::has_odd_elements(it.getType());
      has_any |= is_odd;
      if (!llvm::isa<llvm::BitCastInst>(it) ||
          (!is_odd && !mends::has_odd_elements(it.getOperand(0)->getType())))
        continue;
      llvm::IRBuilder<> builder(&it);
      llvm::Type* whole = builder.getIntNTy(it.getType()->getPrimitiveSizeInBits());
      it.replaceAllUsesWith(cut(builder, join(builder, it.getOperand(0), whole), it.getType()));
      it.eraseFromParent();
    }
  if (has_any) run_passes(module, nullptr, "function(scalarizer)");
}

}  // namespace wavejit::emulator
