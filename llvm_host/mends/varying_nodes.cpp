#include "llvm_host/mends/varying_nodes.h"

#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/FunctionLoweringInfo.h>

namespace wavejit::mends {

WAVEJIT_WRAP(bool, node_varies,
             (const void*, const llvm::SDNode*, llvm::FunctionLoweringInfo*, void*),
             "_ZNK4llvm16SITargetLowering26isSDNodeSourceOfDivergenceEPKNS_6SDNodeEPNS_"
             "20FunctionLoweringInfoEPNS_21GenericUniformityInfoINS_17GenericSSAContextINS_"
             "8FunctionEEEEE");

bool node_varies(const void* lowering, const llvm::SDNode* node,
                 llvm::FunctionLoweringInfo* function, void* uniformity) {
  return may_load_private_half(*node, *function->MF) || carries_into_lanes(*node) ||
         stock_node_varies(lowering, node, function, uniformity);
}

}  // namespace wavejit::mends
