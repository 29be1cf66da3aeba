// If only some elements of a `readfirstlane` are used, LLVM narrows it. It puts the new call at the
// last user, which may come after another use, and in a branch that other lanes take.
#include "llvm_host/mends/wrap.h"

#include <llvm/Transforms/InstCombine/InstCombiner.h>

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::Value*, narrow_lane_read,
             (const void*, llvm::InstCombiner&, llvm::IntrinsicInst&, const llvm::APInt&,
              llvm::APInt&),
             "_ZNK4llvm10GCNTTIImpl35simplifyAMDGCNLaneIntrinsicDemandedERNS_12InstCombinerERNS_"
             "13IntrinsicInstERKNS_5APIntERS5_");

llvm::Value* narrow_lane_read(const void* target, llvm::InstCombiner& combiner,
                              llvm::IntrinsicInst& read, const llvm::APInt& used,
                              llvm::APInt& undefined) {
  const llvm::IRBuilderBase::InsertPointGuard guard(combiner.Builder);
  combiner.Builder.SetInsertPoint(&read);
  return stock_narrow_lane_read(target, combiner, read, used, undefined);
}

}  // namespace wavejit::mends
