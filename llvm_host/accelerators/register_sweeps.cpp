// AMDGPU's table has tens of thousands of registers, since each run of neighbours is one. A
// function names few of them, and two of LLVM's passes go through them all.
#include "llvm_host/accelerators/accelerators.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/CodeGen/LiveVariables.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetRegisterInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

namespace wavejit {

using llvm::MachineFunction;
using llvm::MachineRegisterInfo;
using llvm::MCRegister;
using llvm::TargetRegisterClass;
using llvm::TargetRegisterInfo;

bool stock_find_liveness(llvm::LiveVariablesWrapperPass&, MachineFunction&) asm(
    "__real__ZN4llvm24LiveVariablesWrapperPass20runOnMachineFunctionERNS_15MachineFunctionE");
bool find_liveness(llvm::LiveVariablesWrapperPass&, MachineFunction&) asm(
    "__wrap__ZN4llvm24LiveVariablesWrapperPass20runOnMachineFunctionERNS_15MachineFunctionE");
unsigned count_supported(const TargetRegisterInfo&, const MachineFunction&) asm(
    "__wrap__ZNK4llvm18TargetRegisterInfo19getNumSupportedRegsERKNS_15MachineFunctionE");
unsigned stock_count_used(const TargetRegisterInfo&, const MachineRegisterInfo&,
                          const TargetRegisterClass&,
                          bool) asm("__real__ZNK4llvm14SIRegisterInfo18getNumUsedPhysRegsERKNS_"
                                    "19MachineRegisterInfoERKNS_"
                                    "19TargetRegisterClassEb");
unsigned count_used(const TargetRegisterInfo&, const MachineRegisterInfo&,
                    const TargetRegisterClass&,
                    bool) asm("__wrap__ZNK4llvm14SIRegisterInfo18getNumUsedPhysRegsERKNS_"
                              "19MachineRegisterInfoERKNS_"
                              "19TargetRegisterClassEb");
bool stock_is_used(const MachineRegisterInfo&, MCRegister, bool) asm(
    "__real__ZNK4llvm19MachineRegisterInfo13isPhysRegUsedENS_10MCRegisterEb");
bool is_used(const MachineRegisterInfo&, MCRegister,
             bool) asm("__wrap__ZNK4llvm19MachineRegisterInfo13isPhysRegUsedENS_10MCRegisterEb");

namespace {

/// Each is set only during the one call that it serves.
struct Sweeps : Acceleration::State {
  unsigned registers_for_liveness = 0;
  llvm::BitVector used_units;
};

Sweeps* sweeps() {
  Acceleration* acceleration = Acceleration::current();
  return acceleration != nullptr ? &acceleration->state<Sweeps>(Accelerator::register_sweeps)
                                 : nullptr;
}

/// Leaves out those that only debug information names.
llvm::BitVector named_registers(const MachineFunction& function) {
  llvm::BitVector named(function.getSubtarget().getRegisterInfo()->getNumRegs());
  for (const llvm::MachineBasicBlock& block : function)
    for (const llvm::MachineInstr& instruction : block.instrs())
      for (const llvm::MachineOperand& operand : instruction.operands())
        if (operand.isReg() && operand.getReg().isPhysical() && !operand.isDebug())
          named.set(operand.getReg().id());
  return named;
}

}  // namespace

/// Liveness clears and searches two tables for each block. They need room only for the registers
/// that are named, and for their parts.
bool find_liveness(llvm::LiveVariablesWrapperPass& liveness, MachineFunction& function) {
  Sweeps* state = sweeps();
  if (state == nullptr) return stock_find_liveness(liveness, function);
  ++uses_of(Accelerator::register_sweeps);
  llvm::BitVector named = named_registers(function);
  for (const llvm::MachineBasicBlock& block : function)
    for (const auto& arriving : block.liveins_dbg()) named.set(MCRegister(arriving.PhysReg).id());
  unsigned highest = 0;
  for (const unsigned whole : named.set_bits())
    for (const unsigned part : function.getSubtarget().getRegisterInfo()->subregs_inclusive(whole))
      highest = std::max(highest, part);
  state->registers_for_liveness = highest + 1;
  const bool changed = stock_find_liveness(liveness, function);
  state->registers_for_liveness = 0;
  return changed;
}

unsigned count_supported(const TargetRegisterInfo& registers, const MachineFunction& /*function*/) {
  const Sweeps* state = sweeps();
  return state != nullptr && state->registers_for_liveness != 0 ? state->registers_for_liveness
                                                                : registers.getNumRegs();
}

/// The final count asks of each register whether anything that overlaps it is used. LLVM would
/// first make a sorted list of those, some hundreds for each.
unsigned count_used(const TargetRegisterInfo& registers, const MachineRegisterInfo& uses,
                    const TargetRegisterClass& kind, bool with_calls) {
  Sweeps* state = sweeps();
  if (state == nullptr) return stock_count_used(registers, uses, kind, with_calls);
  state->used_units.resize(registers.getNumRegUnits());
  const llvm::BitVector named = named_registers(uses.getMF());
  for (const unsigned whole : named.set_bits())
    for (const llvm::MCRegUnit unit : registers.regunits(whole))
      state->used_units.set(static_cast<unsigned>(unit));
  const unsigned count = stock_count_used(registers, uses, kind, with_calls);
  state->used_units.clear();
  return count;
}

bool is_used(const MachineRegisterInfo& uses, MCRegister physical, bool ignores_calls) {
  const Sweeps* state = sweeps();
  if (state == nullptr || state->used_units.empty())
    return stock_is_used(uses, physical, ignores_calls);
  return (!ignores_calls && uses.getUsedPhysRegsMask().test(physical.id())) ||
         llvm::any_of(uses.getTargetRegisterInfo()->regunits(physical), [&](llvm::MCRegUnit unit) {
           return state->used_units.test(static_cast<unsigned>(unit));
         });
}

}  // namespace wavejit
