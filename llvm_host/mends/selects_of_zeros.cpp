// LLVM turns `x < y ? x : y` into a minimum, and likewise a maximum. The comparison finds the two
// zeros equal, where the GPU's minimum prefers -0, so `x < 0 ? x : 0` gives -0 for -0. The test is
// hidden from LLVM where the two can differ. That leaves `x > 0 ? x : 0` as it is.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/opaque.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/KnownFPClass.h>

namespace wavejit::mends {
namespace {

bool may_be(const llvm::Value* value, llvm::FPClassTest zero, const llvm::DataLayout& layout) {
  return !llvm::computeKnownFPClass(value, layout, zero).isKnownNever(zero);
}

bool may_pick_other_zero(llvm::SelectInst& select, const llvm::FCmpInst& test) {
  llvm::Value* left = nullptr;
  llvm::Value* right = nullptr;
  const llvm::SelectPatternFlavor flavour = llvm::matchSelectPattern(&select, left, right).Flavor;
  if (flavour != llvm::SPF_FMINNUM && flavour != llvm::SPF_FMAXNUM) return false;
  const bool tie_is_true = (test.getPredicate() & llvm::CmpInst::FCMP_OEQ) != 0;
  const llvm::Value* on_tie = tie_is_true ? select.getTrueValue() : select.getFalseValue();
  const llvm::Value* other = tie_is_true ? select.getFalseValue() : select.getTrueValue();
  const llvm::FPClassTest preferred =
      flavour == llvm::SPF_FMINNUM ? llvm::fcNegZero : llvm::fcPosZero;
  return may_be(on_tie, llvm::fneg(preferred), select.getDataLayout()) &&
         may_be(other, preferred, select.getDataLayout());
}

}  // namespace

void hide_selects_of_zeros(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction);
    auto* test =
        select != nullptr ? llvm::dyn_cast<llvm::FCmpInst>(select->getCondition()) : nullptr;
    if (test == nullptr || !select->getType()->isFPOrFPVectorTy() || select->hasNoSignedZeros() ||
        !may_pick_other_zero(*select, *test))
      continue;
    llvm::IRBuilder<> builder(select);
    select->setCondition(opaque(builder, test));
  }
}

}  // namespace wavejit::mends
