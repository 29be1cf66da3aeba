// DPP moves only an instruction's first source between lanes. LLVM swaps the sources all the same,
// for instance to fold a constant, so `dpp(0.5) + x` becomes `dpp(x) + 0.5`. The swap is refused.
#include "llvm_host/mends/traits.h"
#include "llvm_host/mends/wrap.h"

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::MachineInstr*, swap_sources,
             (const void*, llvm::MachineInstr&, bool, unsigned, unsigned),
             "_ZNK4llvm11SIInstrInfo22commuteInstructionImplERNS_12MachineInstrEbjj");

llvm::MachineInstr* swap_sources(const void* instructions, llvm::MachineInstr& instruction,
                                 bool copies, unsigned first, unsigned second) {
  if (has_trait(instruction, Trait::dpp)) return nullptr;
  return stock_swap_sources(instructions, instruction, copies, first, second);
}

}  // namespace wavejit::mends
