// LLVM folds a 16-bit `ashr` by 8 into its user, as a byte that is extended by its sign to 32 bits.
// The shift leaves the upper half zero, so `zext(x >> 8) + y` is wrong for a negative x. Where a
// user reads all 32 bits, the count becomes 24: that shifts by 8 too, and LLVM does not know it.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineRegisterInfo.h>

namespace wavejit::mends {
namespace {

/// The last type in a name is that of the sources.
bool reads_16_bits(const llvm::MachineInstr& user) {
  llvm::StringRef name = name_of(user);
  if (!name.consume_back("_e32") && !name.consume_back("_e64")) name.consume_back("_sdwa");
  return name.ends_with("16") && !name.contains("32") && !name.starts_with("V_PK_") &&
         !name.starts_with("V_DOT");
}

}  // namespace

void hide_short_shifts(llvm::MachineFunction& function) {
  const llvm::MachineRegisterInfo& registers = function.getRegInfo();
  for_each_named(function, "V_ASHRREV_I16_e", [&](llvm::MachineInstr& shift, llvm::StringRef) {
    llvm::MachineOperand& count = shift.getOperand(1);
    const llvm::MachineInstr* move = count.isReg() && count.getReg().isVirtual()
                                         ? registers.getVRegDef(count.getReg())
                                         : nullptr;
    const llvm::MachineOperand& value =
        move != nullptr && move->isMoveImmediate() ? move->getOperand(1) : count;
    if (value.isImm() && value.getImm() == 8 &&
        !llvm::all_of(registers.use_nodbg_instructions(shift.getOperand(0).getReg()),
                      reads_16_bits))
      count.ChangeToImmediate(24);
  });
}

}  // namespace wavejit::mends
