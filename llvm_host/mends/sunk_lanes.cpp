// LLVM moves an instruction down to the branch that uses its result, unless it is marked as reading
// other lanes. WMMA on gfx11, scaled MFMA and several lane permutations lack the mark. In
// `d = wmma(a, b); if (odd) use(d)` half the lanes then miss the product. These stay above any
// branch that can switch lanes off.
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

namespace wavejit::mends {
namespace {

bool reads_other_lanes(llvm::StringRef name) {
  return name.starts_with("V_WMMA") || name.starts_with("V_MFMA") || name.starts_with("V_PERMLANE");
}

/// `start` dominates `target`.
bool changes_lanes_between(const llvm::MachineBasicBlock* start,
                           const llvm::MachineBasicBlock* target) {
  const auto changes_lanes = [](const llvm::MachineInstr& branch) {
    return name_of(branch).starts_with("SI_");
  };
  llvm::SmallPtrSet<const llvm::MachineBasicBlock*, 16> seen;
  for (llvm::SmallVector<const llvm::MachineBasicBlock*> left{target}; !left.empty();) {
    for (const llvm::MachineBasicBlock* before : left.pop_back_val()->predecessors()) {
      if (llvm::any_of(before->terminators(), changes_lanes)) return true;
      if (before != start && seen.insert(before).second) left.push_back(before);
    }
  }
  return false;
}

}  // namespace

WAVEJIT_WRAP(bool, may_sink, (const void*, llvm::MachineInstr&, llvm::MachineBasicBlock*, void*),
             "_ZNK4llvm11SIInstrInfo12isSafeToSinkERNS_12MachineInstrEPNS_17MachineBasicBlockEPNS_"
             "16GenericCycleInfoINS_17GenericSSAContextINS_15MachineFunctionEEEEE");

bool may_sink(const void* instructions, llvm::MachineInstr& instruction,
              llvm::MachineBasicBlock* target, void* cycles) {
  if (reads_other_lanes(name_of(instruction)) &&
      changes_lanes_between(instruction.getParent(), target))
    return false;
  return stock_may_sink(instructions, instruction, target, cycles);
}

}  // namespace wavejit::mends
