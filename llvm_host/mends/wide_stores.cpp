// On gfx942 and gfx950, a buffer store of three or four words reads its data late. A vector
// instruction that overwrites the data right after it makes it store the new value. LLVM waits only
// if the store's scalar offset is a constant. This adds the wait for the others.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>

namespace wavejit::mends {
namespace {

/// The next that the GPU runs, if control falls through to it.
llvm::MachineInstr* next_after(llvm::MachineInstr& instruction) {
  llvm::MachineBasicBlock* block = instruction.getParent();
  for (auto next = std::next(instruction.getIterator());; ++next) {
    while (next == block->instr_end()) {
      block = block->getNextNode();
      if (block == nullptr) return nullptr;
      next = block->instr_begin();
    }
    if (!next->isMetaInstruction() && !next->isBundle()) return &*next;
  }
}

}  // namespace

void wait_after_wide_stores(llvm::MachineFunction& function) {
  const llvm::TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
  const llvm::TargetRegisterInfo& registers = *function.getSubtarget().getRegisterInfo();
  for (const char* prefix : {"BUFFER_", "TBUFFER_"}) {
    for_each_named(function, prefix, [&](llvm::MachineInstr& store, llvm::StringRef name) {
      if (!store.mayStore() || name.contains("_LDS") || store.getNumExplicitOperands() == 0 ||
          !store.explicit_uses().begin()->isReg())
        return;
      const llvm::Register data = store.explicit_uses().begin()->getReg();
      // A name such as VGPR0_VGPR1_VGPR2 lists the words.
      if (llvm::StringRef(registers.getName(data)).count("GPR") < 3) return;
      const llvm::MachineInstr* next = next_after(store);
      if (next == nullptr || !(next->isInlineAsm() || name_of(*next).starts_with("V_")) ||
          !next->modifiesRegister(data, &registers))
        return;
      static const unsigned nop = opcode_named(instructions, "S_NOP");
      llvm::BuildMI(*store.getParent(), std::next(store.getIterator()), store.getDebugLoc(),
                    instructions.get(nop))
          .addImm(0);
    });
  }
}

}  // namespace wavejit::mends
