// LLVM takes any 64-bit constant for one that fits inside an instruction, and folds it into a
// double's multiply-add. The long encoding, which a clamp needs, has no room for a literal before
// gfx10. Such a constant goes back into a register.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>

namespace wavejit::mends {

void move_double_literals_out(llvm::MachineFunction& function) {
  const llvm::TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
  llvm::MachineRegisterInfo& values = function.getRegInfo();
  for_each_named(function, "V_FMA", [&](llvm::MachineInstr& product, llvm::StringRef name) {
    if (name != "V_FMA_F64_e64" && name != "V_FMAC_F64_e64") return;
    // The result, then each source after its modifiers.
    for (const unsigned source : {2, 4}) {
      llvm::MachineOperand& factor = product.getOperand(source);
      if (llvm::StringRef complaint;
          !factor.isImm() || instructions.verifyInstruction(product, complaint))
        continue;
      static const unsigned move = opcode_named(instructions, "V_MOV_B64_PSEUDO");
      const llvm::Register constant = values.cloneVirtualRegister(product.getOperand(0).getReg());
      llvm::BuildMI(*product.getParent(), product, product.getDebugLoc(), instructions.get(move),
                    constant)
          .addImm(factor.getImm());
      factor.ChangeToRegister(constant, false);
    }
  });
}

}  // namespace wavejit::mends
