// On gfx11, if both halves of a dual instruction read VGPRs of one parity in the same slot, the GPU
// can miss the interlock on one and read a stale value. LLVM only keeps them apart modulo 4. Such
// halves stay two instructions.
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/TargetRegisterInfo.h>

namespace wavejit::mends {
namespace {

std::optional<unsigned> parity_of(const llvm::MachineInstr& half, unsigned operand) {
  if (operand >= half.getNumExplicitOperands() || !half.getOperand(operand).isReg())
    return std::nullopt;
  llvm::StringRef name =
      half.getMF()->getSubtarget().getRegisterInfo()->getName(half.getOperand(operand).getReg());
  unsigned number = 0;
  return name.consume_front("VGPR") && !name.consumeInteger(10, number) ? std::optional(number % 2)
                                                                        : std::nullopt;
}

bool clash(const llvm::MachineInstr& first, const llvm::MachineInstr& second) {
  // v_fmamk has its constant before its second register.
  const auto last = [](const llvm::MachineInstr& half) {
    return parity_of(half, name_of(half).starts_with("V_FMAMK") ? 3 : 2);
  };
  return (parity_of(first, 1) && parity_of(first, 1) == parity_of(second, 1)) ||
         (last(first) && last(first) == last(second));
}

bool is_gfx11(const llvm::MachineFunction& function) {
  return function.getSubtarget().getCPU().starts_with("gfx11");
}

}  // namespace

WAVEJIT_WRAP(bool, may_pair,
             (const void*, const llvm::MachineInstr&, const llvm::MachineInstr&, bool),
             "_ZN4llvm23checkVOPDRegConstraintsERKNS_11SIInstrInfoERKNS_12MachineInstrES5_b");

bool may_pair(const void* instructions, const llvm::MachineInstr& first,
              const llvm::MachineInstr& second, bool is_vopd3) {
  return stock_may_pair(instructions, first, second, is_vopd3) &&
         !(is_gfx11(*first.getMF()) && clash(first, second));
}

}  // namespace wavejit::mends
