// LLVM replaces a vote on a uniform value by that value, and then takes the replacement to be
// uniform everywhere. It is not after a loop that lanes leave in different rounds, so a second vote
// there gives each lane its own answer. Such a second vote gets an operand that LLVM must judge
// afresh.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

namespace wavejit::mends {
namespace {

namespace id = llvm::Intrinsic;

bool is_lane_operation(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(value);
  return call != nullptr && llvm::is_contained({id::amdgcn_ballot, id::amdgcn_readfirstlane,
                                                id::amdgcn_readlane, id::amdgcn_permlane64},
                                               call->getIntrinsicID());
}

/// Whether LLVM may replace `value` by something that was computed outside `block`.
bool comes_from_elsewhere(const llvm::Value* value, const llvm::BasicBlock* block) {
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
  if (instruction == nullptr) return false;
  const bool tests_vote = llvm::isa<llvm::ICmpInst>(value) &&
                          llvm::any_of(instruction->operand_values(), is_lane_operation);
  if (!tests_vote && !is_lane_operation(value)) return false;
  return instruction->getParent() != block ||
         llvm::any_of(instruction->operand_values(), [&](const llvm::Value* operand) {
           return comes_from_elsewhere(operand, block);
         });
}

llvm::SmallVector<llvm::FreezeInst*> shield(llvm::Function& function) {
  llvm::SmallVector<llvm::FreezeInst*> shields;
  for (llvm::Instruction& vote : llvm::instructions(function)) {
    if (!is_lane_operation(&vote) || !comes_from_elsewhere(vote.getOperand(0), vote.getParent()))
      continue;
    shields.push_back(new llvm::FreezeInst(vote.getOperand(0), "", vote.getIterator()));
    vote.setOperand(0, shields.back());
  }
  return shields;
}

}  // namespace

void shield_votes(llvm::Function& function) { shield(function); }

// The same pass is a part of O3.
WAVEJIT_WRAP(
    llvm::PreservedAnalyses, combine_votes,
    (void*, llvm::Function&, llvm::FunctionAnalysisManager&),
    "_ZN4llvm33AMDGPUUniformIntrinsicCombinePass3runERNS_8FunctionERNS_15AnalysisManagerIS1_JEEE");

llvm::PreservedAnalyses combine_votes(void* pass, llvm::Function& function,
                                      llvm::FunctionAnalysisManager& analyses) {
  const auto shields = shield(function);
  if (shields.empty()) return stock_combine_votes(pass, function, analyses);
  analyses.invalidate(function, llvm::PreservedAnalyses::none());
  stock_combine_votes(pass, function, analyses);
  for (llvm::FreezeInst* frozen : shields) {
    frozen->replaceAllUsesWith(frozen->getOperand(0));
    frozen->eraseFromParent();
  }
  return llvm::PreservedAnalyses::none();
}

}  // namespace wavejit::mends
