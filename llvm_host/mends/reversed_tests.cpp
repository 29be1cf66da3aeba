// LLVM drops a scalar comparison of `x & bit` with zero, by making the `and` a test of the clear
// bit. That reverses SCC, also for an earlier comparison that it has dropped in favour of the same
// `and`. Inserting into a `<2 x i64>` at the index `n & 1` then sets both elements, or neither. The
// comparison stays if something already reads that SCC.
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/MachineRegisterInfo.h>

namespace wavejit::mends {

using llvm::Register;

WAVEJIT_WRAP(bool, drop_comparison,
             (const void*, llvm::MachineInstr&, Register, Register, std::int64_t, std::int64_t,
              const llvm::MachineRegisterInfo*),
             "_ZNK4llvm11SIInstrInfo20optimizeCompareInstrERNS_12MachineInstrENS_8RegisterES3_"
             "llPKNS_19MachineRegisterInfoE");

bool drop_comparison(const void* instructions, llvm::MachineInstr& comparison, Register compared,
                     Register other, std::int64_t mask, std::int64_t value,
                     const llvm::MachineRegisterInfo* registers) {
  const llvm::MachineInstr* source =
      compared.isVirtual() ? registers->getUniqueVRegDef(compared) : nullptr;
  const bool is_shared = source != nullptr && name_of(*source).starts_with("S_AND_B") &&
                         !source->allImplicitDefsAreDead() && registers->hasOneNonDBGUse(compared);
  return !is_shared &&
         stock_drop_comparison(instructions, comparison, compared, other, mask, value, registers);
}

}  // namespace wavejit::mends
