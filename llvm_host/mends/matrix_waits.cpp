// LLVM leaves too few wait states after an MFMA in two cases. On gfx950 the longest need 20, and
// LLVM counts only to 19. And it lets an MFMA take over another's accumulator at once, which the
// GPU can do only for two of a kind: a 16x16x16 that follows a 16x16x32 reads a stale sum. Such an
// accumulator is shown to LLVM as a partial overlap, for which it knows the wait.
#include "llvm_host/accelerators/matrix_hazards.h"
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/TargetRegisterInfo.h>

namespace wavejit::mends {

using llvm::MachineInstr;
using Matches = llvm::function_ref<bool(const MachineInstr&)>;

WAVEJIT_WRAP(int, states_since_write, (void*, unsigned, Matches, int),
             "_ZN4llvm19GCNHazardRecognizer21getWaitStatesSinceDefEjNS_12function_refIFbRKNS_"
             "12MachineInstrEEEEi");
WAVEJIT_WRAP(int, states_before_mfma, (void*, MachineInstr*),
             "_ZN4llvm19GCNHazardRecognizer18checkMAIHazards90AEPNS_12MachineInstrE");
WAVEJIT_WRAP(int, states_before_other, (void*, MachineInstr*),
             "_ZN4llvm19GCNHazardRecognizer19checkMAIVALUHazardsEPNS_12MachineInstrE");

namespace {

constexpr int stock_most_states = 19;
constexpr int most_states = 20;

bool is_mfma(const MachineInstr& instruction) {
  const llvm::StringRef name = name_of(instruction);
  return name.starts_with("V_MFMA") || name.starts_with("V_SMFMAC");
}

/// The name without the suffixes that only say which registers it takes.
llvm::StringRef kind_of(const MachineInstr& mfma) {
  llvm::StringRef name = name_of(mfma);
  for (const char* suffix : {"_e64", "_vgprcd", "_agprcd", "_mac"}) name.consume_back(suffix);
  return name;
}

/// LLVM looks at no further operand once one needs 19 states.
int counted_to_the_end(int states, void* recognizer, const MachineInstr& user) {
  if (states != stock_most_states || !user.getMF()->getSubtarget().checkFeatures("+gfx950-insts"))
    return states;
  const auto may_need_most = [](const MachineInstr& it) {
    return is_mfma(it) && name_of(it).contains("_32X32X");
  };
  const bool follows_one =
      llvm::any_of(user.explicit_operands(), [&](const llvm::MachineOperand& it) {
        return it.isReg() &&
               stock_states_since_write(recognizer, it.getReg(), may_need_most, 1) == 0;
      });
  return follows_one ? most_states : states;
}

bool comes_from_other_kind(llvm::Register sum, void* recognizer, const MachineInstr& mfma) {
  const llvm::TargetRegisterInfo& registers = *mfma.getMF()->getSubtarget().getRegisterInfo();
  bool found = false;
  const auto is_writer = [&](const MachineInstr& it) {
    if (!is_mfma(it) || !registers.regsOverlap(it.getOperand(0).getReg(), sum)) return false;
    found = found || (it.getOperand(0).getReg() == sum && kind_of(it) != kind_of(mfma));
    return true;
  };
  stock_states_since_write(recognizer, sum, is_writer, most_states);
  return found;
}

/// The third source, or the last of a sparse one, where it is tied to the result.
llvm::MachineOperand* accumulator_of(MachineInstr& mfma) {
  if (mfma.getOperand(0).isTied()) return &mfma.getOperand(mfma.findTiedOperandIdx(0));
  return mfma.getNumExplicitOperands() > 3 && mfma.getOperand(3).isReg() ? &mfma.getOperand(3)
                                                                         : nullptr;
}

}  // namespace

int states_since_write(void* recognizer, unsigned written, Matches matches, int limit) {
  return stock_states_since_write(recognizer, written, matches,
                                  limit == stock_most_states ? most_states : limit);
}

int states_before_other(void* recognizer, MachineInstr* user) {
  if (follows_no_product(recognizer, *user)) return 0;
  return counted_to_the_end(stock_states_before_other(recognizer, user), recognizer, *user);
}

int states_before_mfma(void* recognizer, MachineInstr* mfma) {
  const int states =
      counted_to_the_end(stock_states_before_mfma(recognizer, mfma), recognizer, *mfma);
  llvm::MachineOperand* sum = is_mfma(*mfma) ? accumulator_of(*mfma) : nullptr;
  if (sum == nullptr || !sum->getReg().isPhysical() ||
      !comes_from_other_kind(sum->getReg(), recognizer, *mfma))
    return states;
  const llvm::Register whole = sum->getReg();
  const bool is_renamable = sum->isRenamable();
  sum->setReg(*mfma->getMF()->getSubtarget().getRegisterInfo()->subregs(whole).begin());
  const int for_overlap = stock_states_before_mfma(recognizer, mfma);
  sum->setReg(whole);
  sum->setIsRenamable(is_renamable);
  return std::max(states, for_overlap);
}

}  // namespace wavejit::mends
