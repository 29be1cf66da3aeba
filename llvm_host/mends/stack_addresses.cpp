// LLVM adds a slot's offset to the stack pointer just before the instruction that names the slot.
// It saves SCC around the sum only if a later instruction reads it, so `c ? &first : &second` loses
// its condition. Here a move of its own takes the address first.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/IR/Function.h>

namespace wavejit::mends {
namespace {

bool reads_scc(const llvm::MachineInstr& instruction) {
  const llvm::TargetRegisterInfo& registers =
      *instruction.getMF()->getSubtarget().getRegisterInfo();
  return llvm::any_of(instruction.getDesc().implicit_uses(), [&](llvm::MCPhysReg used) {
    return llvm::StringRef(registers.getName(used)) == "SCC";
  });
}

}  // namespace

void move_stack_addresses_first(llvm::MachineFunction& function) {
  const llvm::TargetSubtargetInfo& gpu = function.getSubtarget();
  const bool has_constant_addresses =
      function.getFunction().getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL &&
      !gpu.getFrameLowering()->hasFP(function);
  if (has_constant_addresses || !function.getFrameInfo().hasStackObjects()) return;
  const llvm::TargetInstrInfo& instructions = *gpu.getInstrInfo();
  for_each_named(function, "S_", [&](llvm::MachineInstr& user, llvm::StringRef) {
    for (llvm::MachineOperand& slot : user.explicit_uses()) {
      if (!slot.isFI() || !reads_scc(user)) continue;
      static const unsigned opcode = opcode_named(instructions, "S_MOV_B32");
      const llvm::MCInstrDesc& move = instructions.get(opcode);
      const llvm::Register address =
          function.getRegInfo().createVirtualRegister(instructions.getRegClass(move, 0));
      llvm::BuildMI(*user.getParent(), user, user.getDebugLoc(), move, address).add(slot);
      slot.ChangeToRegister(address, /*isDef=*/false);
    }
  });
}

}  // namespace wavejit::mends
