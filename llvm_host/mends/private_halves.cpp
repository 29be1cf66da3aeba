// Each lane has private memory of its own, so a load from it varies though its address does not.
// LLVM forgets that when it loads into half of a register, and all lanes get the first one's value.
#include "llvm_host/mends/varying_nodes.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/SelectionDAGNodes.h>
#include <llvm/CodeGen/SelectionDAGTargetInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace wavejit::mends {

bool may_load_private_half(const llvm::SDNode& node, const llvm::MachineFunction& function) {
  const auto* load = llvm::dyn_cast<llvm::MemIntrinsicSDNode>(&node);
  if (load == nullptr || !load->isTargetOpcode()) return false;
  const llvm::StringRef name =
      function.getSubtarget().getSelectionDAGInfo()->getTargetNodeName(load->getOpcode());
  return name.starts_with("AMDGPUISD::LOAD_D16_") &&
         (load->getAddressSpace() == llvm::AMDGPUAS::PRIVATE_ADDRESS ||
          load->getAddressSpace() == llvm::AMDGPUAS::FLAT_ADDRESS);
}

}  // namespace wavejit::mends
