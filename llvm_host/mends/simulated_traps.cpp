// gfx11 has no working trap, so LLVM expands one into several blocks at the function's end. If the
// trap ended its block, LLVM goes on expanding from there, and skips the blocks in between. A
// 64-bit sum after a trap then fails with "Unsupported instruction". This goes on from the trap's
// own block.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/MachineBasicBlock.h>

namespace wavejit::mends {

using llvm::MachineBasicBlock;

WAVEJIT_WRAP(MachineBasicBlock*, expand_trap,
             (const void*, llvm::MachineRegisterInfo&, MachineBasicBlock&, llvm::MachineInstr&,
              const llvm::DebugLoc&),
             "_ZNK4llvm11SIInstrInfo19insertSimulatedTrapERNS_19MachineRegisterInfoERNS_"
             "17MachineBasicBlockERNS_12MachineInstrERKNS_8DebugLocE");

MachineBasicBlock* expand_trap(const void* instructions, llvm::MachineRegisterInfo& registers,
                               MachineBasicBlock& block, llvm::MachineInstr& trap,
                               const llvm::DebugLoc& place) {
  const bool ends_block = &trap == &block.back();
  MachineBasicBlock* next = stock_expand_trap(instructions, registers, block, trap, place);
  return ends_block ? &block : next;
}

}  // namespace wavejit::mends
