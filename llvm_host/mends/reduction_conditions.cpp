// A wave's reduction becomes a loop that overwrites SCC, and does not say so. A uniform comparison
// before it is lost to a select after it. SCC is saved and restored around such a reduction.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>

namespace wavejit::mends {
namespace {

/// SCC never lives from one block into another at this stage.
bool is_read_after(const llvm::MachineInstr& start, llvm::Register condition) {
  for (const llvm::MachineInstr* next = start.getNextNode(); next != nullptr;
       next = next->getNextNode()) {
    if (next->readsRegister(condition, nullptr)) return true;
    if (next->definesRegister(condition, nullptr)) return false;
  }
  return false;
}

}  // namespace

void save_conditions_around_reductions(llvm::MachineFunction& function) {
  for_each_named(function, "WAVE_REDUCE_", [&](llvm::MachineInstr& reduction, llvm::StringRef) {
    const llvm::TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
    static const unsigned select = opcode_named(instructions, "S_CSELECT_B32");
    static const unsigned compare = opcode_named(instructions, "S_CMP_LG_U32");
    if (!is_read_after(reduction, instructions.get(compare).implicit_defs().front())) return;
    const llvm::Register saved = function.getRegInfo().createVirtualRegister(
        instructions.getRegClass(instructions.get(select), 0));
    llvm::MachineBasicBlock& block = *reduction.getParent();
    const llvm::MachineBasicBlock::iterator at(reduction);
    llvm::BuildMI(block, at, reduction.getDebugLoc(), instructions.get(select), saved)
        .addImm(1)
        .addImm(0);
    llvm::BuildMI(block, std::next(at), reduction.getDebugLoc(), instructions.get(compare))
        .addReg(saved)
        .addImm(0);
  });
}

}  // namespace wavejit::mends
