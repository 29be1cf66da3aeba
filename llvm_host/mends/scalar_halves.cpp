// Once registers are assigned, LLVM reads a copy's source in place of the copy. For the upper half
// of a copy of a scalar register there is no such instruction, and it crashes.
#include "llvm_host/mends/mends.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace wavejit::mends {

void pin_halves_of_scalars(llvm::MachineFunction& function) {
  const llvm::TargetRegisterInfo& target = *function.getSubtarget().getRegisterInfo();
  for (llvm::MachineBasicBlock& block : function) {
    llvm::BitVector holds_scalar(target.getNumRegUnits());
    for (llvm::MachineInstr& copy : block) {
      if (!copy.isCopy() || !copy.getOperand(1).getReg().isPhysical()) continue;
      llvm::MachineOperand& source = copy.getOperand(1);
      const llvm::StringRef name = target.getName(source.getReg());
      if (name.starts_with("VGPR") &&
          llvm::none_of(target.regunits(source.getReg()), [&](llvm::MCRegUnit unit) {
            return holds_scalar[static_cast<unsigned>(unit)];
          }))
        continue;
      if (name.ends_with("_HI16")) source.setIsRenamable(false);
      for (const llvm::MCRegUnit unit : target.regunits(copy.getOperand(0).getReg()))
        holds_scalar.set(static_cast<unsigned>(unit));
    }
  }
}

}  // namespace wavejit::mends
