// Each lane has private memory of its own, so a load from it varies though its address does not.
// LLVM forgets that when it loads into half of a register, and all lanes get the first one's value.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/FunctionLoweringInfo.h>
#include <llvm/CodeGen/SelectionDAGNodes.h>
#include <llvm/CodeGen/SelectionDAGTargetInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace wavejit::mends {
namespace {

bool may_load_private_half(const llvm::SDNode* node, const llvm::MachineFunction& function) {
  const auto* load = llvm::dyn_cast<llvm::MemIntrinsicSDNode>(node);
  if (load == nullptr || !load->isTargetOpcode()) return false;
  const llvm::StringRef name =
      function.getSubtarget().getSelectionDAGInfo()->getTargetNodeName(load->getOpcode());
  return name.starts_with("AMDGPUISD::LOAD_D16_") &&
         (load->getAddressSpace() == llvm::AMDGPUAS::PRIVATE_ADDRESS ||
          load->getAddressSpace() == llvm::AMDGPUAS::FLAT_ADDRESS);
}

}  // namespace

WAVEJIT_WRAP(bool, node_varies,
             (const void*, const llvm::SDNode*, llvm::FunctionLoweringInfo*, void*),
             "_ZNK4llvm16SITargetLowering26isSDNodeSourceOfDivergenceEPKNS_6SDNodeEPNS_"
             "20FunctionLoweringInfoEPNS_21GenericUniformityInfoINS_17GenericSSAContextINS_"
             "8FunctionEEEEE");

bool node_varies(const void* lowering, const llvm::SDNode* node,
                 llvm::FunctionLoweringInfo* function, void* uniformity) {
  return may_load_private_half(node, *function->MF) ||
         stock_node_varies(lowering, node, function, uniformity);
}

}  // namespace wavejit::mends
