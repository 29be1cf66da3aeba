// The first write to a part of a register is marked as not reading the rest. The iterative
// schedulers clear that mark to study a region, and `iterative-ilp` does not restore it where it
// keeps the old order. The register allocator can then crash. The marks are restored here.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineScheduler.h>

namespace wavejit::mends {

WAVEJIT_WRAP(void, schedule_iteratively, (llvm::ScheduleDAGMILive&),
             "_ZN4llvm21GCNIterativeScheduler16finalizeScheduleEv");

void schedule_iteratively(llvm::ScheduleDAGMILive& scheduler) {
  stock_schedule_iteratively(scheduler);
  llvm::LiveIntervals& lives = *scheduler.getLIS();
  for (llvm::MachineBasicBlock& block : scheduler.MF)
    for (llvm::MachineInstr& instruction : block.instrs())
      for (llvm::MachineOperand& write : instruction.all_defs())
        if (write.getReg().isVirtual() && write.readsReg() &&
            !lives.getInterval(write.getReg()).liveAt(lives.getInstructionIndex(instruction)))
          write.setIsUndef();
}

}  // namespace wavejit::mends
