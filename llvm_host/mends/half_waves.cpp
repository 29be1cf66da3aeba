// On gfx10 and gfx11, `ds.bpermute` keeps within each half of a wave of 64. Where all lanes give
// one address, LLVM makes it a `readlane`, so the upper half reads a lane of the lower.
#include "llvm_host/mends/half_waves.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace wavejit::mends {

bool permutes_half_waves(const llvm::IntrinsicInst& call) {
  if (call.getIntrinsicID() != llvm::Intrinsic::amdgcn_ds_bpermute) return false;
  const llvm::Function& function = *call.getFunction();
  const llvm::StringRef processor = function.getFnAttribute("target-cpu").getValueAsString();
  return (processor.starts_with("gfx10") || processor.starts_with("gfx11")) &&
         function.getFnAttribute("target-features").getValueAsString().contains("+wavefrontsize64");
}

}  // namespace wavejit::mends
