// A kernel can be stopped because it counts its steps, and asks the runtime after every few
// thousand. That needs no signal and no second thread.
#include "emulator/lower/lowering.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace wavejit::emulator {
namespace {

using llvm::Instruction;

/// A nest of loops with no more iterations than this is left alone, so that it can be unrolled.
constexpr std::uint64_t few_iterations = 256;
/// A copy or fill of more bytes than this takes as long as thousands of steps.
constexpr std::uint64_t many_bytes = 64 << 10;

/// Adds the loops of a nest that must count. Returns how many iterations may pass uncounted.
std::uint64_t find_long_loops(const llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                              std::vector<Instruction*>& steps) {
  std::uint64_t inner = 1;
  for (const llvm::Loop* child : loop)
    inner = std::max(inner, find_long_loops(*child, evolution, steps));
  const std::uint64_t all = inner * evolution.getSmallConstantMaxTripCount(&loop);
  if (all != 0 && all <= few_iterations) return all;
  steps.push_back(loop.getHeader()->getTerminator());
  return 1;
}

bool calls_kernel_code(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call && !(call->getCalledFunction() && call->getCalledFunction()->isDeclaration());
}

std::vector<Instruction*> steps_of(llvm::Function& function, llvm::TargetLibraryInfo& library) {
  std::vector<Instruction*> steps;
  llvm::DominatorTree tree(function);
  llvm::LoopInfo loops(tree);
  llvm::AssumptionCache assumptions(function);
  llvm::ScalarEvolution evolution(function, library, assumptions, tree, loops);
  for (const llvm::Loop* loop : loops) find_long_loops(*loop, evolution, steps);
  // A tree of calls can be as good as endless with no loop in it.
  const auto instructions = llvm::instructions(function);
  if (!is_kernel(function) && llvm::any_of(instructions, calls_kernel_code))
    steps.push_back(function.getEntryBlock().getTerminator());
  return steps;
}

void pause_if(Lowering& lowering, llvm::Value* condition) {
  llvm::IRBuilder<>& builder = lowering.builder;
  if (condition == builder.getFalse()) return;
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
      condition, builder.GetInsertPoint(), false,
      llvm::MDBuilder(builder.getContext()).createUnlikelyBranchWeights()));
  lowering.call_aside("pause",
                      {lowering.group(), lowering.item(), builder.getInt32(lowering.place())});
}

}  // namespace

void add_pauses(Lowering& lowering) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const llvm::TargetLibraryInfoImpl functions(lowering.module.getTargetTriple());
  llvm::TargetLibraryInfo library(functions);
  for (llvm::Function& function : lowering.module) {
    if (function.isDeclaration()) continue;
    for (Instruction* step : steps_of(function, library)) {
      lowering.at(step);
      llvm::Value* address = lowering.group_address(offsetof(Group, steps));
      llvm::Value* count =
          builder.CreateAdd(builder.CreateLoad(lowering.i32, address), builder.getInt32(1));
      builder.CreateStore(count, address);
      pause_if(lowering, builder.CreateIsNull(builder.CreateAnd(count, steps_between_pauses - 1)));
    }
  }
  for (Instruction* instruction : lowering.instructions()) {
    const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(instruction);
    if (!block) continue;
    lowering.at(instruction);
    pause_if(lowering, builder.CreateICmpUGT(lowering.to_bits(block->getLength(), 64),
                                             builder.getInt64(many_bytes)));
  }
}

}  // namespace wavejit::emulator
