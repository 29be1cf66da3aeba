// A wave's LDS accesses run in order, so LLVM gives a fence within a wave no wait. A transfer from
// global memory to LDS takes another path. It can overwrite what a `ds_read` before the fence has
// yet to read. A fence that a transfer can follow gets a wait, which LLVM drops if LDS is idle.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/traits.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/IR/Function.h>

namespace wavejit::mends {
namespace {

bool releases_within_wave(const llvm::MachineInstr& fence) {
  const auto ordering = static_cast<llvm::AtomicOrdering>(fence.getOperand(0).getImm());
  const llvm::StringRef scope = fence.getMF()
                                    ->getFunction()
                                    .getContext()
                                    .getSyncScopeName(fence.getOperand(1).getImm())
                                    .value_or("");
  return llvm::isReleaseOrStronger(ordering) &&
         (scope.starts_with("wavefront") || scope.starts_with("singlethread"));
}

}  // namespace

void wait_before_lds_transfers(llvm::MachineFunction& function) {
  llvm::SmallVector<const llvm::MachineBasicBlock*> left;
  for (const llvm::MachineBasicBlock& block : function)
    if (llvm::any_of(block.instrs(), is_lds_transfer)) left.push_back(&block);
  if (left.empty()) return;
  llvm::SmallPtrSet<const llvm::MachineBasicBlock*, 16> leading;  // to a transfer
  while (!left.empty())
    for (const llvm::MachineBasicBlock* before : left.pop_back_val()->predecessors())
      if (leading.insert(before).second) left.push_back(before);

  const llvm::TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
  for_each_named(function, "ATOMIC_FENCE", [&](llvm::MachineInstr& fence, llvm::StringRef) {
    llvm::MachineBasicBlock& block = *fence.getParent();
    if (!releases_within_wave(fence) ||
        (!leading.contains(&block) &&
         std::none_of(fence.getIterator(), block.instr_end(), is_lds_transfer)))
      return;
    static const unsigned wait = opcode_named(instructions, "S_WAITCNT_soft");
    constexpr std::int64_t no_lds_left = 0xc07f;
    llvm::BuildMI(block, fence, fence.getDebugLoc(), instructions.get(wait)).addImm(no_lds_left);
  });
}

}  // namespace wavejit::mends
