// LLVM folds a DPP move into the instruction that uses it, also where the GPU cannot follow. An
// integer subrev, and before gfx11 a shift, swaps its sources first, and so moves the wrong one
// between lanes: `x - dpp(x)` shows it. An instruction on 64 bits has no form that takes a 32-bit
// move. A copy after the move keeps it apart from such users.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>

namespace wavejit::mends {
namespace {

bool is_first_source(const llvm::MachineOperand& use) {
  // Before it stand only results and modifiers. An immediate source makes this say yes too often.
  return llvm::none_of(use.getParent()->explicit_uses(), [&](const llvm::MachineOperand& other) {
    return other.isReg() && &other < &use;
  });
}

bool forbids_fold(const llvm::MachineOperand& use, bool is_narrow,
                  const llvm::MachineFunction& function) {
  const llvm::MachineInstr& user = *use.getParent();
  if (user.isRegSequence()) {
    return llvm::any_of(function.getRegInfo().use_nodbg_operands(user.getOperand(0).getReg()),
                        [&](const llvm::MachineOperand& next) {
                          return next.getSubReg() != 0 && forbids_fold(next, true, function);
                        });
  }
  const llvm::StringRef name = name_of(user);
  if (!name.starts_with("V_")) return false;
  const auto has = [&](std::initializer_list<llvm::StringRef> parts) {
    return llvm::any_of(parts, [&](llvm::StringRef part) { return name.contains(part); });
  };
  if ((is_narrow || use.getSubReg() != 0) && has({"_F64", "_B64", "_I64", "_U64", "QSAD"}))
    return true;
  // LLVM commutes an instruction to bring the move to its first source.
  if (name.starts_with("V_SUB") && !has({"_F16", "_F32"})) {
    return name.contains("REV") ? is_first_source(use)
                                : &use != &user.getOperand(user.getNumExplicitDefs());
  }
  return has({"V_LSHLREV", "V_LSHRREV", "V_ASHRREV"}) &&
         !function.getSubtarget().checkFeatures("+gfx11-insts");
}

}  // namespace

void shield_dpp_moves(llvm::MachineFunction& function) {
  llvm::MachineRegisterInfo& registers = function.getRegInfo();
  for_each_named(function, "V_MOV_B", [&](llvm::MachineInstr& move, llvm::StringRef name) {
    if (!name.contains_insensitive("dpp")) return;
    const llvm::Register moved = move.getOperand(0).getReg();
    if (!moved.isVirtual() ||
        llvm::none_of(registers.use_nodbg_operands(moved), [&](const llvm::MachineOperand& use) {
          return forbids_fold(use, name.starts_with("V_MOV_B32"), function);
        }))
      return;
    const llvm::Register own = registers.cloneVirtualRegister(moved);
    move.getOperand(0).setReg(own);
    llvm::BuildMI(*move.getParent(), std::next(move.getIterator()), move.getDebugLoc(),
                  function.getSubtarget().getInstrInfo()->get(llvm::TargetOpcode::COPY), moved)
        .addReg(own);
  });
}

}  // namespace wavejit::mends
