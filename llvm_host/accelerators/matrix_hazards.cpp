// On CDNA, the hazard recogniser looks back for a matrix or dot product several times for each
// operand of each instruction. One look for any such product mostly shows that there is none.
#include "llvm_host/accelerators/matrix_hazards.h"

#include "llvm_host/accelerators/accelerators.h"

#include <llvm/CodeGen/MachineFunction.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>

#include <climits>
#include <optional>
#include <vector>

namespace wavejit {

using llvm::MachineInstr;

int states_since(
    void*, llvm::function_ref<bool(const MachineInstr&)>, int,
    llvm::function_ref<unsigned(const MachineInstr&)>) asm("_ZN4llvm19GCNHazardRecognizer18getWaitS"
                                                           "tatesSinceENS_12function_refIFbRKNS_"
                                                           "12MachineInstrEEEEiNS1_IFjS4_EEE");
unsigned
states_of(const MachineInstr&) asm("_ZN4llvm11SIInstrInfo16getNumWaitStatesERKNS_12MachineInstrE");

namespace {

constexpr int longest_wait = 20;

/// A function gets its products when instructions are selected, before any hazard is asked about.
struct Products : Acceleration::State {
  const llvm::Function* function = nullptr;
  bool exist = false;
  /// By opcode. A later pass may change a product's opcode to another product's.
  std::vector<std::optional<bool>> answers;

  bool is_product(const MachineInstr& instruction) {
    std::optional<bool>& answer = answers[instruction.getOpcode()];
    if (!answer) {
      const llvm::StringRef name =
          instruction.getMF()->getSubtarget().getInstrInfo()->getName(instruction.getOpcode());
      answer = name.contains("MFMA") || name.contains("DOT");
    }
    return *answer;
  }

  void survey(const llvm::MachineFunction& code) {
    if (std::exchange(function, &code.getFunction()) == &code.getFunction()) return;
    answers.resize(code.getSubtarget().getInstrInfo()->getNumOpcodes());
    exist = llvm::any_of(code, [&](const llvm::MachineBasicBlock& block) {
      return llvm::any_of(block.instrs(), [&](const MachineInstr& it) { return is_product(it); });
    });
  }
};

}  // namespace

bool follows_no_product(void* recognizer, const MachineInstr& user) {
  Acceleration* acceleration = Acceleration::current();
  if (acceleration == nullptr) return false;
  auto& products = acceleration->state<Products>(Accelerator::matrix_hazards);
  products.survey(*user.getMF());
  // Across blocks, what LLVM finds depends on how far it looks. That is left to it.
  const auto needs_a_closer_look = [&](const MachineInstr& it) {
    return it.getParent() != user.getParent() || products.is_product(it);
  };
  if (products.exist &&
      states_since(recognizer, needs_a_closer_look, longest_wait, states_of) != INT_MAX)
    return false;
  ++uses_of(Accelerator::matrix_hazards);
  return true;
}

}  // namespace wavejit
