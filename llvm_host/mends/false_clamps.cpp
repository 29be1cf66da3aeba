// A maximum of a value with itself is how LLVM writes a clamp, and it folds that into the value's
// own instruction. It overlooks a modifier on just one side, so the clamp of `max(d, abs(d))`
// becomes the clamp of d. LLVM leaves an instruction alone that may raise an exception, so these
// are marked.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>

namespace wavejit::mends {

void hide_false_clamps(llvm::MachineFunction& function) {
  const llvm::TargetRegisterInfo& registers = *function.getSubtarget().getRegisterInfo();
  const auto source = [&](const llvm::MachineOperand& operand) {
    return operand.isReg() && operand.getReg().isVirtual()
               ? registers.lookThruCopyLike(operand.getReg(), &function.getRegInfo())
               : llvm::Register();
  };
  for (const char* prefix : {"V_MAX_", "V_PK_MAX_"}) {
    for_each_named(function, prefix, [&](llvm::MachineInstr& maximum, llvm::StringRef) {
      // The result, then each source after its modifiers, then the clamp.
      if (maximum.getNumExplicitOperands() < 6 || !maximum.getOperand(1).isImm() ||
          !maximum.getOperand(3).isImm())
        return;
      if (maximum.getOperand(1).getImm() != maximum.getOperand(3).getImm() &&
          source(maximum.getOperand(2)) &&
          source(maximum.getOperand(2)) == source(maximum.getOperand(4)) &&
          !maximum.getOperand(5).isIdenticalTo(llvm::MachineOperand::CreateImm(0)))
        maximum.clearFlag(llvm::MachineInstr::NoFPExcept);
    });
  }
}

}  // namespace wavejit::mends
