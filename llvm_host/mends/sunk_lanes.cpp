// LLVM moves an instruction down to the branch that uses its result, unless it is marked as reading
// other lanes. Some lack the mark: WMMA on gfx11, scaled MFMA, several lane permutations and the
// transposing loads. In `d = wmma(a, b); if (odd) use(d)` half the lanes then miss the product.
// These stay where they are.
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

namespace wavejit::mends {
namespace {

bool reads_other_lanes(llvm::StringRef name) {
  return name.starts_with("V_WMMA") || name.starts_with("V_MFMA") ||
         name.starts_with("V_PERMLANE") || name.contains("LOAD_TR") || name.contains("_TR_B");
}

}  // namespace

WAVEJIT_WRAP(bool, may_sink, (const void*, llvm::MachineInstr&, llvm::MachineBasicBlock*, void*),
             "_ZNK4llvm11SIInstrInfo12isSafeToSinkERNS_12MachineInstrEPNS_17MachineBasicBlockEPNS_"
             "16GenericCycleInfoINS_17GenericSSAContextINS_15MachineFunctionEEEEE");

bool may_sink(const void* instructions, llvm::MachineInstr& instruction,
              llvm::MachineBasicBlock* target, void* cycles) {
  return !reads_other_lanes(name_of(instruction)) &&
         stock_may_sink(instructions, instruction, target, cycles);
}

}  // namespace wavejit::mends
