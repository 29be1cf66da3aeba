// `set.inactive(x, y)` is x in the active lanes and y in the others. LLVM takes it to be the same
// in all lanes if x and y are, so a read of an inactive lane gives x. It is declared to vary.
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace wavejit::mends {

WAVEJIT_WRAP(bool, varies_by_lane, (unsigned), "_ZN4llvm6AMDGPU29isIntrinsicSourceOfDivergenceEj");

bool varies_by_lane(unsigned intrinsic) {
  return intrinsic == llvm::Intrinsic::amdgcn_set_inactive ||
         intrinsic == llvm::Intrinsic::amdgcn_set_inactive_chain_arg ||
         stock_varies_by_lane(intrinsic);
}

}  // namespace wavejit::mends
