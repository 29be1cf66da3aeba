// Before a branch on a vector comparison, LLVM erases `s_and vcc, exec, vcc` as needless. That also
// sets SCC, which a select on the same condition may read later. An instruction with no code, which
// claims to write VCC, hides such an `s_and` from the branch.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>

namespace wavejit::mends {

void keep_branch_conditions(llvm::MachineFunction& function) {
  const llvm::TargetRegisterInfo* registers = function.getSubtarget().getRegisterInfo();
  for (llvm::MachineBasicBlock& block : function) {
    const auto branch = block.getFirstTerminator();
    if (branch == block.end() || !name_of(*branch).starts_with("S_CBRANCH_VCC")) continue;
    const llvm::Register vcc = branch->getOperand(1).getReg();
    const auto earlier = llvm::reverse(llvm::make_range(block.begin(), branch));
    const auto mask = llvm::find_if(
        earlier, [&](const llvm::MachineInstr& it) { return it.modifiesRegister(vcc, registers); });
    if (mask == earlier.end() || !name_of(*mask).starts_with("S_AND_B") ||
        mask->allImplicitDefsAreDead() || !mask->readsRegister(vcc, registers))
      continue;
    const llvm::Register masked = mask->getOperand(0).getReg();
    llvm::BuildMI(block, branch, branch->getDebugLoc(),
                  function.getSubtarget().getInstrInfo()->get(llvm::TargetOpcode::KILL), masked)
        .addReg(masked);
  }
}

}  // namespace wavejit::mends
