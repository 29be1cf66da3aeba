// When LLVM structures branches, it hoists a free instruction out of an `else`, and lets the value
// stand in for the undefined ones of the join. That holds only for a plain diamond. If the other
// arm can branch into the `else` too, its lanes end up with their own value. Elsewhere than in a
// diamond, a `freeze` pins such a value to its block until the pass is over.
#include "llvm_host/mends/mends.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace wavejit::mends {
namespace {

using llvm::BasicBlock;

constexpr llvm::StringRef pin_mark = "wavejit.pin";

bool closes_diamond(const BasicBlock& join) {
  if (!join.hasNPredecessors(2)) return false;
  const BasicBlock* fork = (*llvm::pred_begin(&join))->getSinglePredecessor();
  return fork != nullptr && llvm::all_of(llvm::predecessors(&join), [&](const BasicBlock* arm) {
           return arm->getSinglePredecessor() == fork && arm->getSingleSuccessor() == &join;
         });
}

bool may_be_hoisted(const llvm::Instruction& value, const BasicBlock& arm) {
  return value.getParent() == &arm && !llvm::isa<llvm::PHINode>(value) &&
         llvm::none_of(value.operand_values(), [&](const llvm::Value* operand) {
           const auto* source = llvm::dyn_cast<llvm::Instruction>(operand);
           return source != nullptr && source->getParent() == &arm;
         });
}

}  // namespace

void pin_arm_values(llvm::Function& function) {
  llvm::DenseMap<llvm::Instruction*, llvm::FreezeInst*> pins;
  for (BasicBlock& join : function) {
    if (closes_diamond(join)) continue;
    for (llvm::PHINode& phi : join.phis()) {
      for (llvm::Use& use : phi.incoming_values()) {
        BasicBlock& arm = *phi.getIncomingBlock(use);
        auto* value = llvm::dyn_cast<llvm::Instruction>(use.get());
        if (value == nullptr || value->isTerminator() || !may_be_hoisted(*value, arm)) continue;
        llvm::FreezeInst*& pin = pins[value];
        if (pin == nullptr) {
          pin = new llvm::FreezeInst(value, "", arm.getTerminator()->getIterator());
          pin->setMetadata(pin_mark, llvm::MDNode::get(function.getContext(), {}));
        }
        use.set(pin);
      }
    }
  }
}

void unpin_arm_values(llvm::Function& function) {
  for (llvm::Instruction& pin : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!llvm::isa<llvm::FreezeInst>(pin) || !pin.hasMetadata(pin_mark)) continue;
    pin.replaceAllUsesWith(pin.getOperand(0));
    pin.eraseFromParent();
  }
}

}  // namespace wavejit::mends
