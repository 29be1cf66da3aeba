// Quicker answers to three small questions that the back end asks very often.
#include "llvm_host/accelerators/accelerators.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/CodeGen/MachineInstr.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>

namespace wavejit {

using llvm::MachineInstr;
using llvm::TargetRegisterInfo;
using Class = const llvm::TargetRegisterClass*;

unsigned stock_hash_expression(const MachineInstr* const&) asm(
    "__real__ZN4llvm27MachineInstrExpressionTrait12getHashValueERKPKNS_12MachineInstrE");
unsigned hash_expression(const MachineInstr* const&) asm(
    "__wrap__ZN4llvm27MachineInstrExpressionTrait12getHashValueERKPKNS_12MachineInstrE");
int stock_encoded_opcode(std::uint16_t, unsigned) asm("__real__ZN4llvm6AMDGPU11getMCOpcodeEtj");
int encoded_opcode(std::uint16_t, unsigned) asm("__wrap__ZN4llvm6AMDGPU11getMCOpcodeEtj");
Class stock_common_class(
    const TargetRegisterInfo&, Class, unsigned, Class, unsigned, unsigned&,
    unsigned&) asm("__real__ZNK4llvm18TargetRegisterInfo22getCommonSuperRegClassEPKNS_"
                   "19TargetRegisterClassEjS3_"
                   "jRjS4_");
Class common_class(
    const TargetRegisterInfo&, Class, unsigned, Class, unsigned, unsigned&,
    unsigned&) asm("__wrap__ZNK4llvm18TargetRegisterInfo22getCommonSuperRegClassEPKNS_"
                   "19TargetRegisterClassEjS3_"
                   "jRjS4_");

namespace {

struct Answers : Acceleration::State {
  struct Opcode {
    unsigned question = ~0U;
    int answer = 0;
  };
  struct Common {
    Class whole = nullptr;
    unsigned left_place = 0;
    unsigned right_place = 0;
  };

  std::array<Opcode, 1024> opcodes;
  llvm::DenseMap<std::tuple<Class, unsigned, Class, unsigned>, Common> classes;
};

Answers* answers() {
  Acceleration* acceleration = Acceleration::current();
  return acceleration != nullptr ? &acceleration->state<Answers>(Accelerator::lookups) : nullptr;
}

}  // namespace

/// Equal expressions must have equal hashes. Nothing goes through these tables in their order.
unsigned hash_expression(const MachineInstr* const& instruction) {
  if (Acceleration::current() == nullptr) return stock_hash_expression(instruction);
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
  std::uint64_t hash = instruction->getOpcode() * golden;
  for (const llvm::MachineOperand& operand : instruction->operands()) {
    if (operand.isReg() && operand.isDef() && operand.getReg().isVirtual()) continue;
    std::uint64_t part = 0;
    if (operand.isReg())
      part = operand.getReg().id() | std::uint64_t{operand.getSubReg()} << 32U;
    else
      part = operand.isImm() ? operand.getImm() : std::size_t{llvm::hash_value(operand)};
    hash = (hash ^ hash >> 32U ^ part) * golden;
  }
  return hash >> 32U;
}

int encoded_opcode(std::uint16_t pseudo, unsigned family) {
  Answers* known = answers();
  if (known == nullptr) return stock_encoded_opcode(pseudo, family);
  const unsigned question = family << 16U | pseudo;
  Answers::Opcode& slot = known->opcodes[(pseudo + 67 * family) % known->opcodes.size()];
  if (slot.question != question) {
    ++uses_of(Accelerator::lookups);
    slot = {question, stock_encoded_opcode(pseudo, family)};
  }
  return slot.answer;
}

Class common_class(const TargetRegisterInfo& registers, Class left, unsigned left_part, Class right,
                   unsigned right_part, unsigned& left_place, unsigned& right_place) {
  Answers* known = answers();
  if (known == nullptr)
    return stock_common_class(registers, left, left_part, right, right_part, left_place,
                              right_place);
  const auto [entry, is_new] = known->classes.try_emplace({left, left_part, right, right_part});
  Answers::Common& common = entry->second;
  if (is_new)
    common.whole = stock_common_class(registers, left, left_part, right, right_part,
                                      common.left_place, common.right_place);
  if (common.whole != nullptr) {
    left_place = common.left_place;
    right_place = common.right_place;
  }
  return common.whole;
}

}  // namespace wavejit
