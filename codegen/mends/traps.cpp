// The back end emits nothing for `unreachable`, so a wave that gets there runs on into whatever
// follows. This puts a trap where a function has no other end, or has done work on the way.
#include "codegen/mends/mends.h"

#include "codegen/ir/queries.h"
#include "support/text.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

namespace wavejit::mends {
namespace {

bool ends_the_wave(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && (call->doesNotReturn() || call->isInlineAsm());
}

bool does_work(const llvm::Instruction& instruction) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return instruction.mayHaveSideEffects() &&
         (intrinsic == nullptr || !intrinsic->isAssumeLikeIntrinsic());
}

}  // namespace

void trap_at_unreachable_ends(const Unit& unit) {
  for (llvm::Function& function : unit.module) {
    const auto returns = [](const llvm::BasicBlock& block) {
      return llvm::isa<llvm::ReturnInst>(block.back()) || llvm::any_of(block, ends_the_wave);
    };
    std::optional<bool> can_return;
    bool trapped = false;
    for (llvm::BasicBlock& block : function) {
      if (!llvm::isa<llvm::UnreachableInst>(block.back()) || returns(block)) continue;
      if (!can_return) can_return = llvm::any_of(function, returns);
      if (*can_return && llvm::none_of(block, does_work)) continue;
      llvm::IRBuilder<>(&block.back()).CreateIntrinsic(llvm::Intrinsic::trap, {});
      trapped = true;
    }
    if (!trapped) continue;
    // These were true of its undefined behaviour, and would let a call of the trap be dropped.
    function.removeFnAttr(llvm::Attribute::Memory);
    function.removeFnAttr(llvm::Attribute::WillReturn);
    if (is_kernel(function)) {
      unit.warnings.push_back(
          formatted("kernel {} ends in 'unreachable' or other undefined behaviour, "
                    "such as a store through a null pointer. It traps there.",
                    in_quotes(function.getName())));
    }
  }
}

}  // namespace wavejit::mends
