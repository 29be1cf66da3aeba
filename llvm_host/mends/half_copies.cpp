// Where registers have halves, LLVM's pattern for a 64-bit `bswap` passes each word through a half,
// and loses the upper one unless the copies are merged later. They are merged here.
#include "llvm_host/mends/mends.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>

namespace wavejit::mends {

void keep_whole_words(llvm::MachineFunction& function) {
  llvm::MachineRegisterInfo& registers = function.getRegInfo();
  const llvm::TargetRegisterInfo& target = *registers.getTargetRegisterInfo();
  const auto has_width = [&](const llvm::MachineOperand& operand, unsigned bits) {
    if (!operand.getReg().isVirtual()) return false;
    return operand.getSubReg() != 0 ? target.getSubRegIdxSize(operand.getSubReg()) == bits
                                    : target.getRegSizeInBits(operand.getReg(), registers) == bits;
  };
  for (llvm::MachineBasicBlock& block : function)
    for (llvm::MachineInstr& copy : block) {
      if (!copy.isCopy() || !has_width(copy.getOperand(1), 16) ||
          !has_width(copy.getOperand(0), 32))
        continue;
      const llvm::MachineInstr* cut = registers.getVRegDef(copy.getOperand(1).getReg());
      if (cut == nullptr || !cut->isCopy()) continue;
      const llvm::MachineOperand& word = cut->getOperand(1);
      if (word.getSubReg() == 0 || !has_width(word, 32)) continue;
      copy.getOperand(1).setReg(word.getReg());
      copy.getOperand(1).setSubReg(word.getSubReg());
      registers.clearKillFlags(word.getReg());
    }
}

}  // namespace wavejit::mends
