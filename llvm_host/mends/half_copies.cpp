// Where registers have halves, LLVM's pattern for a 64-bit `bswap` passes each word through a half,
// and loses the upper one unless the copies are merged later. They are merged here.
//
// LLVM also copies the upper half of a scalar register, which has no such name, and then crashes.
// The whole word goes to a vector register first. Folding would undo that, so this runs after it
// too. Between two scalar registers, the half moves down instead.
//
// It also names a whole vector register as the source of a half, and then drops the value.
//
// And where it copies an upper half to a scalar register, and then keeps it in a vector register
// after all, it takes the lower half. The upper one gets a register of its own first.
//
// A vector of four that it makes from one half gets a register of one word, and needs two.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>

namespace wavejit::mends {
namespace {

/// The index of the part with this size and offset, in bits.
unsigned part_at(const llvm::TargetRegisterInfo& target, unsigned size, unsigned offset) {
  unsigned index = 1;
  while (target.getSubRegIdxSize(index) != size || target.getSubRegIdxOffset(index) != offset)
    ++index;
  return index;
}

bool has_width(const llvm::MachineOperand& operand, unsigned bits) {
  if (!operand.getReg().isVirtual()) return false;
  const llvm::MachineRegisterInfo& registers = operand.getParent()->getMF()->getRegInfo();
  const llvm::TargetRegisterInfo& target = *registers.getTargetRegisterInfo();
  return operand.getSubReg() != 0 ? target.getSubRegIdxSize(operand.getSubReg()) == bits
                                  : target.getRegSizeInBits(operand.getReg(), registers) == bits;
}

const llvm::TargetRegisterClass* class_named(const llvm::TargetRegisterInfo& target,
                                             llvm::StringRef name) {
  return *llvm::find_if(target.regclasses(),
                        [&](const auto* it) { return target.getRegClassName(it) == name; });
}

/// The index of the word that holds an upper half, or 0 if that is the whole register.
unsigned word_around(const llvm::MachineOperand& half) {
  const llvm::MachineRegisterInfo& registers = half.getParent()->getMF()->getRegInfo();
  const llvm::TargetRegisterInfo& target = *registers.getTargetRegisterInfo();
  if (target.getRegSizeInBits(half.getReg(), registers) == 32) return 0;
  return part_at(target, 32, target.getSubRegIdxOffset(half.getSubReg()) - 16);
}

void set_upper_half_apart(llvm::MachineInstr& copy) {
  llvm::MachineRegisterInfo& registers = copy.getMF()->getRegInfo();
  const llvm::TargetRegisterInfo& target = *registers.getTargetRegisterInfo();
  const llvm::Register result = copy.getOperand(0).getReg();
  llvm::MachineOperand& half = copy.getOperand(1);
  if (!result.isVirtual() || !half.getReg().isVirtual() || half.getSubReg() == 0 ||
      target.getSubRegIdxOffset(half.getSubReg()) % 32 != 16 ||
      target.isDivergentRegClass(registers.getRegClass(result)) ||
      !target.isDivergentRegClass(registers.getRegClass(half.getReg())))
    return;
  const llvm::Register own = registers.createVirtualRegister(class_named(target, "VGPR_16"));
  llvm::BuildMI(*copy.getParent(), copy, copy.getDebugLoc(), copy.getDesc(), own).add(half);
  half.setReg(own);
  half.setSubReg(0);
}

void move_scalar_half_down(llvm::MachineInstr& copy) {
  llvm::MachineFunction& function = *copy.getMF();
  llvm::MachineRegisterInfo& registers = function.getRegInfo();
  const llvm::TargetRegisterInfo& target = *registers.getTargetRegisterInfo();
  const auto is_scalar = [&](const llvm::MachineOperand& it) {
    return it.getReg().isVirtual() &&
           !target.isDivergentRegClass(registers.getRegClass(it.getReg()));
  };
  llvm::MachineOperand& half = copy.getOperand(1);
  if (half.getSubReg() == 0 || target.getSubRegIdxOffset(half.getSubReg()) % 32 != 16 ||
      !is_scalar(half) || !is_scalar(copy.getOperand(0)))
    return;
  const llvm::TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
  // Unlike a shift, it leaves the scalar condition alone.
  static const unsigned pack = opcode_named(instructions, "S_PACK_HH_B32_B16");
  const llvm::Register word = registers.createVirtualRegister(class_named(target, "SReg_32"));
  llvm::BuildMI(*copy.getParent(), copy, copy.getDebugLoc(), instructions.get(pack), word)
      .addReg(half.getReg(), {}, word_around(half))
      .addImm(0);
  half.setReg(word);
  half.setSubReg(0);
}

void take_upper_halves_from_vectors(llvm::MachineInstr& copy) {
  llvm::MachineFunction& function = *copy.getMF();
  llvm::MachineRegisterInfo& registers = function.getRegInfo();
  const llvm::TargetRegisterInfo& target = *registers.getTargetRegisterInfo();
  const auto is_vector = [&](llvm::Register it) {
    return target.isDivergentRegClass(registers.getRegClass(it));
  };
  const llvm::Register result = copy.getOperand(0).getReg();
  for (llvm::MachineOperand& half : copy.explicit_uses()) {
    if (!half.isReg() || half.getSubReg() == 0 || !half.getReg().isVirtual()) continue;
    const unsigned offset = target.getSubRegIdxOffset(half.getSubReg());
    if (offset % 32 != 16 || is_vector(half.getReg()) || (result.isVirtual() && !is_vector(result)))
      continue;
    const llvm::Register word = registers.createVirtualRegister(class_named(target, "VGPR_32"));
    const llvm::TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
    static const unsigned move = opcode_named(instructions, "V_MOV_B32_e32");  // no copy to forward
    llvm::BuildMI(*copy.getParent(), copy, copy.getDebugLoc(), instructions.get(move), word)
        .addReg(half.getReg(), {}, word_around(half));
    half.setReg(word);
    half.setSubReg(part_at(target, 16, 16));
  }
}

void make_room_for_second_word(llvm::MachineInstr& sequence) {
  llvm::MachineRegisterInfo& registers = sequence.getMF()->getRegInfo();
  const llvm::TargetRegisterInfo& target = *registers.getTargetRegisterInfo();
  const auto last =
      static_cast<unsigned>(sequence.getOperand(sequence.getNumOperands() - 1).getImm());
  if (has_width(sequence.getOperand(0), 32) && target.getSubRegIdxOffset(last) == 32)
    registers.setRegClass(sequence.getOperand(0).getReg(), class_named(target, "VReg_64"));
}

void fill_halves_from_halves(llvm::MachineInstr& sequence) {
  const llvm::MachineRegisterInfo& registers = sequence.getMF()->getRegInfo();
  const llvm::TargetRegisterInfo& target = *registers.getTargetRegisterInfo();
  for (unsigned at = 1; at < sequence.getNumOperands(); at += 2) {
    llvm::MachineOperand& source = sequence.getOperand(at);
    const auto place = static_cast<unsigned>(sequence.getOperand(at + 1).getImm());
    if (target.getSubRegIdxSize(place) != 16 || !has_width(source, 32) ||
        !target.isDivergentRegClass(registers.getRegClass(source.getReg())))
      continue;
    const unsigned part = source.getSubReg();
    source.setSubReg(part_at(target, 16, part == 0 ? 0 : target.getSubRegIdxOffset(part)));
  }
}

}  // namespace

void keep_whole_words(llvm::MachineFunction& function) {
  llvm::MachineRegisterInfo& registers = function.getRegInfo();
  for (llvm::MachineBasicBlock& block : function)
    for (llvm::MachineInstr& copy : block) {
      if (copy.isCopy() || copy.isRegSequence()) take_upper_halves_from_vectors(copy);
      if (copy.isCopy()) {
        set_upper_half_apart(copy);
        move_scalar_half_down(copy);
      }
      if (copy.isRegSequence()) {
        fill_halves_from_halves(copy);
        make_room_for_second_word(copy);
      }
      if (!copy.isCopy() || !has_width(copy.getOperand(1), 16) ||
          !has_width(copy.getOperand(0), 32))
        continue;
      const llvm::MachineInstr* cut = registers.getVRegDef(copy.getOperand(1).getReg());
      if (cut == nullptr || !cut->isCopy()) continue;
      const llvm::MachineOperand& word = cut->getOperand(1);
      if (word.getSubReg() == 0 || !has_width(word, 32)) continue;
      copy.getOperand(1).setReg(word.getReg());
      copy.getOperand(1).setSubReg(word.getSubReg());
      registers.clearKillFlags(word.getReg());
    }
}

}  // namespace wavejit::mends
