// A funnel shift by zero gives one operand as it is. In a vector whose other elements do move, LLVM
// shifts that element by its whole width, and loses it. It is taken from the operand here.
#include "llvm_host/mends/call_folds.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/InstCombine/InstCombiner.h>

namespace wavejit::mends {

llvm::Instruction* without_idle_elements(llvm::InstCombiner& combiner, llvm::CallInst& call) {
  const llvm::Intrinsic::ID funnel = call.getIntrinsicID();
  if (funnel != llvm::Intrinsic::fshl && funnel != llvm::Intrinsic::fshr) return nullptr;
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(call.getType());
  const auto* given = llvm::dyn_cast<llvm::Constant>(call.getArgOperand(2));
  if (type == nullptr || given == nullptr || given->getSplatValue() != nullptr) return nullptr;

  const unsigned count = type->getNumElements();
  llvm::SmallVector<llvm::Constant*> amounts;
  llvm::SmallVector<int> picks;
  bool has_idle = false;
  for (unsigned i = 0; i < count; ++i) {
    llvm::Constant* amount = given->getAggregateElement(i);
    if (amount == nullptr) return nullptr;
    const auto* number = llvm::dyn_cast<llvm::ConstantInt>(amount);
    const bool is_idle = number != nullptr && number->getValue().urem(number->getBitWidth()) == 0;
    amounts.push_back(is_idle ? llvm::PoisonValue::get(amount->getType()) : amount);
    picks.push_back(static_cast<int>(is_idle ? count + i : i));
    has_idle |= is_idle;
  }
  if (!has_idle) return nullptr;
  llvm::Value* moved = combiner.Builder.CreateIntrinsic(
      call.getType(), funnel,
      {call.getArgOperand(0), call.getArgOperand(1), llvm::ConstantVector::get(amounts)});
  return new llvm::ShuffleVectorInst(
      moved, call.getArgOperand(funnel == llvm::Intrinsic::fshl ? 0 : 1), picks);
}

}  // namespace wavejit::mends
