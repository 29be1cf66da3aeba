// LLVM selects the scalar s_lshl1_add to s_lshl4_add whether or not the value varies between lanes.
// It moves a single one to the vector unit later. For a chain of them it reads the first lane
// instead, so `((x * 4 + u) * 8 + u) * 2 + ...` is the same in all lanes. A chain that starts from
// a vector register is moved here.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>

namespace wavejit::mends {
namespace {

using llvm::MachineInstr;

std::optional<unsigned> shift_of(const MachineInstr& sum) {
  llvm::StringRef name = name_of(sum);
  if (!name.consume_front("S_LSHL") || name.drop_front() != "_ADD_U32") return std::nullopt;
  return name.front() - '0';
}

/// The copy from a vector register that gives `operand` its value.
const MachineInstr* copy_from_lanes(const llvm::MachineOperand& operand,
                                    const llvm::MachineRegisterInfo& values) {
  const MachineInstr* copy = values.getVRegDef(operand.getReg());
  if (copy == nullptr || !copy->isCopy() || !copy->getOperand(1).getReg().isVirtual())
    return nullptr;
  const llvm::StringRef kind = values.getTargetRegisterInfo()->getRegClassName(
      values.getRegClass(copy->getOperand(1).getReg()));
  return kind.starts_with("V") || kind.starts_with("A") ? copy : nullptr;
}

void move_to_lanes(MachineInstr& sum, unsigned shift) {
  llvm::MachineRegisterInfo& values = sum.getMF()->getRegInfo();
  const llvm::TargetInstrInfo& instructions = *sum.getMF()->getSubtarget().getInstrInfo();
  static const unsigned opcode = opcode_named(instructions, "V_LSHL_ADD_U32_e64");
  const auto add = [&](unsigned what) {
    return llvm::BuildMI(
        *sum.getParent(), sum, sum.getDebugLoc(), instructions.get(what),
        values.createVirtualRegister(instructions.getRegClass(instructions.get(opcode), 0)));
  };
  const auto source = [&](unsigned index) {
    const MachineInstr* copy = copy_from_lanes(sum.getOperand(index), values);
    const llvm::MachineOperand& from =
        copy != nullptr ? copy->getOperand(1) : sum.getOperand(index);
    values.clearKillFlags(from.getReg());
    return add(llvm::TargetOpcode::COPY).add(from).getReg(0);
  };
  const llvm::Register shifted = source(1);
  const llvm::Register addend = source(2);
  const llvm::Register result = add(opcode).addReg(shifted).addImm(shift).addReg(addend).getReg(0);
  llvm::BuildMI(*sum.getParent(), sum, sum.getDebugLoc(),
                instructions.get(llvm::TargetOpcode::COPY), sum.getOperand(0).getReg())
      .addReg(result);
  sum.eraseFromParent();
}

}  // namespace

void keep_shifted_sums_in_lanes(llvm::MachineFunction& function) {
  const llvm::MachineRegisterInfo& values = function.getRegInfo();
  llvm::SmallPtrSet<const MachineInstr*, 8> followers;
  for (llvm::MachineBasicBlock& block : function) {
    for (MachineInstr& sum : llvm::make_early_inc_range(block)) {
      const std::optional<unsigned> shift = shift_of(sum);
      if (!shift || !sum.getOperand(1).isReg() || !sum.getOperand(2).isReg() ||
          (copy_from_lanes(sum.getOperand(1), values) == nullptr &&
           copy_from_lanes(sum.getOperand(2), values) == nullptr))
        continue;
      bool is_in_chain = followers.erase(&sum);
      for (const MachineInstr& user : values.use_nodbg_instructions(sum.getOperand(0).getReg())) {
        if (!shift_of(user)) continue;
        followers.insert(&user);
        is_in_chain = true;
      }
      if (is_in_chain) move_to_lanes(sum, *shift);
    }
  }
}

}  // namespace wavejit::mends
