// A fence waits for earlier accesses, and LLVM drops the wait if none is on its way. It decides on
// its first pass through a loop, so in `loop { fence release; barrier; store }` nothing waits for
// the last round's store. It also overlooks that buffer_wbl2 takes time. Each fence's waits are
// noted before LLVM's pass, and those that it wrongly dropped are put back.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/traits.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>

namespace wavejit::mends {
namespace {

using llvm::MachineInstr;

/// Sets of accesses. Before gfx10, stores count as loads. A transfer to LDS is a load too.
enum : unsigned { loads = 1, stores = 2, lds = 4, transfers = 8 };

/// What may be on its way.
struct Pending {
  static constexpr unsigned most_loads = 63;
  unsigned accesses = 0;
  unsigned loads_since_transfer = most_loads;  ///< The fewest on any path.

  void finish(unsigned done) {
    if ((done & loads) != 0) done |= transfers;
    if ((done & transfers) != 0) loads_since_transfer = most_loads;
    accesses &= ~done;
  }
  /// Returns whether that added something.
  bool merge(const Pending& other) {
    const Pending old = *this;
    accesses |= other.accesses;
    loads_since_transfer = std::min(loads_since_transfer, other.loads_since_transfer);
    return accesses != old.accesses || loads_since_transfer != old.loads_since_transfer;
  }
};

/// The GPU's counters, and the instructions that wait for them.
class Counters {
public:
  explicit Counters(const llvm::TargetSubtargetInfo& gpu) : instructions_(*gpu.getInstrInfo()) {
    for (const char* feature : {"+gfx9-insts", "+gfx10-insts", "+gfx11-insts", "+gfx12-insts"})
      generation_ += gpu.checkFeatures(feature) ? 1 : 0;
  }

  [[nodiscard]] unsigned started_by(const MachineInstr& access) const {
    if (is_lds_transfer(access)) return loads | transfers;
    const bool is_memory = has_trait(access, Trait::counts_as_memory);
    if (!access.mayLoadOrStore()) return is_memory && name_of(access) == "BUFFER_WBL2" ? loads : 0;
    if (has_trait(access, Trait::scalar_memory)) return generation_ < 12 ? lds : 0;
    const unsigned started = has_trait(access, Trait::counts_as_lds) ? lds : 0;
    if (!is_memory || has_trait(access, Trait::sampler)) return started;
    return started | (generation_ < 10 || access.getNumExplicitDefs() != 0 ? loads : stores);
  }

  /// The accesses of which `wait` leaves none.
  [[nodiscard]] unsigned finished_by(const MachineInstr& wait) const {
    llvm::StringRef name = name_of(wait);
    if (name == "S_WAITCNT_lds_direct") return transfers;
    if (wait.getNumExplicitOperands() == 0) return 0;
    name.consume_back("_soft");
    const std::int64_t counts = wait.getOperand(wait.getNumExplicitOperands() - 1).getImm();
    const auto if_zero = [&](unsigned field, unsigned accesses) {
      return (counts & field) == 0 ? accesses : 0;
    };
    return llvm::StringSwitch<unsigned>(name)
        .Case("S_WAITCNT", if_zero(load_field(), loads) | if_zero(lds_field(), lds))
        .Cases({"S_WAITCNT_VSCNT", "S_WAIT_STORECNT"}, if_zero(0x3f, stores))
        .Case("S_WAIT_LOADCNT", if_zero(0x3f, loads))
        .Case("S_WAIT_DSCNT", if_zero(0x3f, lds))
        .Case("S_WAIT_LOADCNT_DSCNT", if_zero(0x3f00, loads) | if_zero(0x3f, lds))
        .Case("S_WAIT_STORECNT_DSCNT", if_zero(0x3f00, stores) | if_zero(0x3f, lds))
        .Default(0);
  }

  void apply(const MachineInstr& wait, Pending& pending) const {
    pending.finish(finished_by(wait));
    if (generation_ > 10 || name_of(wait) != "S_WAITCNT") return;
    const std::int64_t counts = wait.getOperand(0).getImm();
    const unsigned loads_left = (counts & 0xf) | (counts >> 10 & 0x30);
    if (loads_left < Pending::most_loads && loads_left <= pending.loads_since_transfer)
      pending.finish(transfers);
  }

  void wait_for(unsigned accesses, llvm::MachineBasicBlock& block,
                llvm::MachineBasicBlock::instr_iterator place) const {
    const auto add = [&](llvm::StringRef name) {
      return llvm::BuildMI(block, place, block.findDebugLoc(place),
                           instructions_.get(opcode_named(instructions_, name)));
    };
    if (generation_ >= 12) {
      if ((accesses & loads) != 0) add("S_WAIT_LOADCNT").addImm(0);
      if ((accesses & stores) != 0) add("S_WAIT_STORECNT").addImm(0);
      if ((accesses & lds) != 0) add("S_WAIT_DSCNT").addImm(0);
      return;
    }
    const unsigned export_field = generation_ == 11 ? 0x7 : 0x70;
    if ((accesses & ~stores) != 0)
      add("S_WAITCNT")
          .addImm(export_field | ((accesses & (loads | transfers)) != 0 ? 0 : load_field()) |
                  ((accesses & lds) != 0 ? 0 : lds_field()));
    if ((accesses & stores) != 0)
      add("S_WAITCNT_VSCNT")
          .addReg(null_register(*block.getParent()), llvm::RegState::Undef)
          .addImm(0);
  }

private:
  [[nodiscard]] unsigned load_field() const {
    if (generation_ >= 11) return 0xfc00;
    return generation_ == 8 ? 0xf : 0xc00f;
  }
  [[nodiscard]] unsigned lds_field() const {
    if (generation_ >= 11) return 0x3f0;
    return generation_ == 10 ? 0x3f00 : 0xf00;
  }
  static unsigned null_register(const llvm::MachineFunction& function) {
    const llvm::TargetRegisterInfo& registers = *function.getSubtarget().getRegisterInfo();
    unsigned number = 1;
    while (llvm::StringRef(registers.getName(number)) != "SGPR_NULL") ++number;
    return number;
  }

  const llvm::TargetInstrInfo& instructions_;
  unsigned generation_ = 8;  ///< Or older.
};

/// A note has no code. Its one operand is the accesses that must be done by the next instruction.
bool is_note(const MachineInstr& instruction) {
  return instruction.isKill() && instruction.getNumOperands() == 1 &&
         instruction.getOperand(0).isImm();
}

/// Returns what is on its way after `block`.
Pending follow_block(llvm::MachineBasicBlock& block, Pending pending, const Counters& counters,
                     bool adds_waits) {
  unsigned due = 0;
  const auto settle = [&](llvm::MachineBasicBlock::instr_iterator place) {
    if (adds_waits && (due & pending.accesses) != 0)
      counters.wait_for(due & pending.accesses, block, place);
    pending.finish(std::exchange(due, 0));
  };
  for (MachineInstr& instruction : block.instrs()) {
    if (is_note(instruction)) due |= instruction.getOperand(0).getImm();
    if (instruction.isMetaInstruction()) continue;
    if (name_of(instruction).starts_with("S_WAIT")) {
      counters.apply(instruction, pending);
      continue;
    }
    settle(instruction.getIterator());
    if (instruction.isCall()) pending.finish(loads | lds);  // the callee waits for these
    const unsigned started = counters.started_by(instruction);
    pending.accesses |= started;
    if ((started & transfers) != 0)
      pending.loads_since_transfer = 0;
    else if ((started & loads) != 0 && pending.loads_since_transfer < Pending::most_loads)
      ++pending.loads_since_transfer;
  }
  settle(block.instr_end());
  return pending;
}

}  // namespace

void note_fence_waits(llvm::MachineFunction& function) {
  std::optional<Counters> counters;
  for_each_named(function, "S_WAIT", [&](MachineInstr& wait, llvm::StringRef name) {
    if (!name.ends_with("_soft") && !name.ends_with("_lds_direct")) return;
    if (!counters) counters.emplace(function.getSubtarget());
    llvm::BuildMI(*wait.getParent(), wait, wait.getDebugLoc(),
                  function.getSubtarget().getInstrInfo()->get(llvm::TargetOpcode::KILL))
        .addImm(counters->finished_by(wait));
  });
}

void restore_fence_waits(llvm::MachineFunction& function) {
  llvm::SmallVector<MachineInstr*> notes;
  for (llvm::MachineBasicBlock& block : function)
    for (MachineInstr& instruction : block.instrs())
      if (is_note(instruction)) notes.push_back(&instruction);
  if (notes.empty()) return;

  const Counters counters(function.getSubtarget());
  std::vector<Pending> at_start(function.getNumBlockIDs());
  llvm::BitVector is_stale(function.getNumBlockIDs());
  for (const llvm::MachineBasicBlock& block : function) is_stale.set(block.getNumber());
  for (int number = is_stale.find_first(); number >= 0; number = is_stale.find_first()) {
    is_stale.reset(number);
    llvm::MachineBasicBlock& block = *function.getBlockNumbered(number);
    const Pending at_end = follow_block(block, at_start[number], counters, /*adds_waits=*/false);
    for (const llvm::MachineBasicBlock* next : block.successors())
      if (at_start[next->getNumber()].merge(at_end)) is_stale.set(next->getNumber());
  }
  for (llvm::MachineBasicBlock& block : function)
    follow_block(block, at_start[block.getNumber()], counters, /*adds_waits=*/true);
  for (MachineInstr* note : notes) note->eraseFromBundle();
}

}  // namespace wavejit::mends
