// LLVM lets a lane leave a loop before its time, if nothing in between has a side effect. A vote or
// a wave's reduction has none, but it needs the lane. So it seems to have one while the two passes
// run that move exits.
#include "llvm_host/mends/wrap.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/ValueHandle.h>

namespace wavejit::mends {
namespace {

bool needs_lanes_unseen(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  return call != nullptr && call->isConvergent() && !call->mayHaveSideEffects();
}

llvm::PreservedAnalyses with_side_effects(const llvm::Loop& loop,
                                          llvm::function_ref<llvm::PreservedAnalyses()> run) {
  llvm::SmallVector<llvm::WeakVH> marks;
  for (llvm::BasicBlock* block : loop.blocks())
    if (const auto call = llvm::find_if(*block, needs_lanes_unseen); call != block->end())
      marks.push_back(llvm::IRBuilder<>(&*call).CreateIntrinsic(llvm::Intrinsic::sideeffect, {}));
  llvm::PreservedAnalyses preserved = run();
  for (llvm::Value* mark : marks)
    if (mark != nullptr) llvm::cast<llvm::Instruction>(mark)->eraseFromParent();
  return preserved;
}

}  // namespace

WAVEJIT_WRAP(llvm::PreservedAnalyses, unswitch_loop, (void*, llvm::Loop&, void*, void*, void*),
             "_ZN4llvm22SimpleLoopUnswitchPass3runERNS_4LoopERNS_15AnalysisManagerIS1_JRNS_"
             "27LoopStandardAnalysisResultsEEEES5_RNS_10LPMUpdaterE");
WAVEJIT_WRAP(llvm::PreservedAnalyses, simplify_counters, (void*, llvm::Loop&, void*, void*, void*),
             "_ZN4llvm18IndVarSimplifyPass3runERNS_4LoopERNS_15AnalysisManagerIS1_JRNS_"
             "27LoopStandardAnalysisResultsEEEES5_RNS_10LPMUpdaterE");

llvm::PreservedAnalyses unswitch_loop(void* pass, llvm::Loop& loop, void* manager, void* analyses,
                                      void* updater) {
  return with_side_effects(
      loop, [&] { return stock_unswitch_loop(pass, loop, manager, analyses, updater); });
}

llvm::PreservedAnalyses simplify_counters(void* pass, llvm::Loop& loop, void* manager,
                                          void* analyses, void* updater) {
  const auto run = [&] { return stock_simplify_counters(pass, loop, manager, analyses, updater); };
  // A lane takes the only exit early just if nothing needs what the loop computes.
  return loop.getExitingBlock() != nullptr ? run() : with_side_effects(loop, run);
}

}  // namespace wavejit::mends
