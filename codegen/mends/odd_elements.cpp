// The back end gives up on some arithmetic on vectors of an odd width, such as a sum of shifted
// `<3 x i48>`, and on some loads and casts. The GPU has no such vectors, so a function that
// computes on them is scalarised. So is one that resizes the integer in a vector of one, on which
// two of LLVM's folds can undo each other for ever.
#include "codegen/mends/mends.h"
#include "llvm_host/pass_pipeline.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>

namespace wavejit::mends {
namespace {

using llvm::Value;

Value* join(llvm::IRBuilder<>& builder, Value* value, llvm::Type* whole) {
  if (!has_odd_elements(value->getType())) return builder.CreateBitCast(value, whole);
  const unsigned width = value->getType()->getScalarSizeInBits();
  Value* bits = llvm::Constant::getNullValue(whole);
  for (unsigned start = 0; start < whole->getIntegerBitWidth(); start += width) {
    Value* element = builder.CreateZExt(builder.CreateExtractElement(value, start / width), whole);
    bits = builder.CreateOr(builder.CreateShl(builder.CreateFreeze(element), start), bits);
  }
  return bits;
}

Value* cut(llvm::IRBuilder<>& builder, Value* bits, llvm::Type* type) {
  if (!has_odd_elements(type)) return builder.CreateBitCast(bits, type);
  const unsigned width = type->getScalarSizeInBits();
  Value* vector = llvm::PoisonValue::get(type);
  for (unsigned start = 0; start < bits->getType()->getIntegerBitWidth(); start += width) {
    Value* element = builder.CreateTrunc(builder.CreateLShr(bits, start), type->getScalarType());
    vector = builder.CreateInsertElement(vector, element, start / width);
  }
  return vector;
}

/// In memory such a vector is one integer. O3 can shorten a load to `<9 x i1>`, and the back end
/// then takes the rest of the last byte for zeros, so a load reads whole bytes.
void access_as_bits(llvm::Instruction& access) {
  if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) return;
  llvm::Type* type = llvm::getLoadStoreType(&access);
  const bool ends_in_mid_byte = llvm::isa<llvm::LoadInst>(access) && type->isVectorTy() &&
                                type->getPrimitiveSizeInBits() % 8 != 0;
  if (!has_odd_elements(type) && !ends_in_mid_byte) return;
  llvm::IRBuilder<> builder(&access);
  llvm::Type* whole = builder.getIntNTy(type->getPrimitiveSizeInBits());
  if (llvm::isa<llvm::StoreInst>(access))
    return access.setOperand(0, builder.CreateBitCast(access.getOperand(0), whole));
  llvm::Instruction* bits = builder.Insert(access.clone());
  bits->mutateType(builder.getIntNTy(llvm::alignTo(whole->getIntegerBitWidth(), 8)));
  bits->dropUBImplyingAttrsAndMetadata();
  bits->setMetadata(llvm::LLVMContext::MD_range, nullptr);
  access.replaceAllUsesWith(builder.CreateBitCast(builder.CreateTrunc(bits, whole), type));
  access.eraseFromParent();
}

/// Once it is cut into elements, no mend would see the cast in such a constant.
void fold_odd_constants(llvm::Instruction& instruction) {
  for (llvm::Use& operand : instruction.operands())
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantExpr>(operand);
        constant != nullptr && constant->getType()->isVectorTy())
      operand = llvm::ConstantFoldConstant(constant, instruction.getDataLayout());
}

/// The back end cannot assert a range of such a result.
void forget_range(llvm::CallBase& call) {
  call.removeRetAttr(llvm::Attribute::Range);
  call.setMetadata(llvm::LLVMContext::MD_range, nullptr);
  if (llvm::Function* callee = call.getCalledFunction())
    callee->removeRetAttr(llvm::Attribute::Range);
}

bool resizes_one_element(const llvm::Instruction& instruction) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(instruction.getType());
  return vector != nullptr && vector->getNumElements() == 1 &&
         llvm::isa<llvm::TruncInst, llvm::ZExtInst, llvm::SExtInst>(instruction);
}

}  // namespace

bool has_odd_elements(const llvm::Type* type) {
  return type->isVectorTy() && type->getScalarSizeInBits() > 8 &&
         !llvm::isPowerOf2_32(type->getScalarSizeInBits());
}

bool expand_odd_casts(llvm::Function& function) {
  for (llvm::Instruction& it : llvm::make_early_inc_range(llvm::instructions(function))) {
    fold_odd_constants(it);
    access_as_bits(it);
  }
  bool has_any = false;
  for (llvm::Instruction& it : llvm::make_early_inc_range(llvm::instructions(function))) {
    const auto is_odd = [](const Value* value) { return has_odd_elements(value->getType()); };
    if (!is_odd(&it) && llvm::none_of(it.operand_values(), is_odd)) continue;
    has_any = true;
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(&it); call && is_odd(call)) forget_range(*call);
    if (!llvm::isa<llvm::BitCastInst>(it)) continue;
    llvm::IRBuilder<> builder(&it);
    llvm::Type* whole = builder.getIntNTy(it.getType()->getPrimitiveSizeInBits());
    it.replaceAllUsesWith(cut(builder, join(builder, it.getOperand(0), whole), it.getType()));
    it.eraseFromParent();
  }
  return has_any;
}

void scalarise_odd_elements(const Unit& unit) {
  for (llvm::Function& function : unit.module) {
    if (!expand_odd_casts(function) &&
        llvm::none_of(llvm::instructions(function), resizes_one_element))
      continue;
    PassPipeline passes(unit.module, unit.machine, {});
    llvm::ScalarizerPass().run(function, passes.functions);
  }
}

}  // namespace wavejit::mends
