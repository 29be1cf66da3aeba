// The median of three numbers, of which one is NaN, is the smaller of the others. In a function
// with "amdgpu-ieee"="false", LLVM folds `fmed3(x, y, NaN)` to the larger. It is left to the GPU.
#include "llvm_host/mends/half_waves.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace wavejit::mends {
namespace {

bool is_median_with_last_nan(const llvm::IntrinsicInst& call) {
  if (call.getIntrinsicID() != llvm::Intrinsic::amdgcn_fmed3) return false;
  const auto* last = llvm::dyn_cast<llvm::ConstantFP>(call.getArgOperand(2));
  return last != nullptr && last->isNaN() &&
         call.getFunction()->getFnAttribute("amdgpu-ieee").getValueAsString() == "false";
}

}  // namespace

WAVEJIT_WRAP(std::optional<llvm::Instruction*>, combine_intrinsic,
             (const void*, void*, llvm::IntrinsicInst&),
             "_ZNK4llvm10GCNTTIImpl20instCombineIntrinsicERNS_12InstCombinerERNS_13IntrinsicInstE");

std::optional<llvm::Instruction*> combine_intrinsic(const void* target, void* combiner,
                                                    llvm::IntrinsicInst& call) {
  if (is_median_with_last_nan(call) || permutes_half_waves(call)) return std::nullopt;
  return stock_combine_intrinsic(target, combiner, call);
}

}  // namespace wavejit::mends
