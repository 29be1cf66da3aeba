// LLVM folds a machine `or` with -1 into a move, and moves the wrong operand. Such an `or` comes of
// splitting a wider one, so `x | <i32 -1, i32 5>` leaves x's first element as it was. It is folded
// here first.
#include "llvm_host/mends/mends.h"
#include "llvm_host/mends/names.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>

namespace wavejit::mends {
namespace {

using llvm::MachineInstr;
using llvm::MachineOperand;
using Word = std::optional<std::uint32_t>;

/// Finds the constants that LLVM's folding can arrive at.
class Constants {
public:
  explicit Constants(const llvm::MachineFunction& function)
      : values_(function.getRegInfo()), registers_(*function.getSubtarget().getRegisterInfo()) {}

  /// The 32 bits of `operand` from `first_bit` on.
  [[nodiscard]] Word word_of(const MachineOperand& operand, unsigned first_bit = 0,
                             unsigned depth = 0) const {
    constexpr unsigned most_depth = 10;
    if (operand.isImm()) return first_bit < 64 ? Word(operand.getImm() >> first_bit) : Word();
    if (!operand.isReg() || !operand.getReg().isVirtual() || depth == most_depth) return {};
    if (operand.getSubReg() != 0) first_bit += registers_.getSubRegIdxOffset(operand.getSubReg());
    const MachineInstr* source = values_.getVRegDef(operand.getReg());
    return source != nullptr ? result_of(*source, first_bit, depth + 1) : Word();
  }

private:
  [[nodiscard]] Word result_of(const MachineInstr& source, unsigned first_bit,
                               unsigned depth) const {
    const auto input = [&](unsigned index) {
      return word_of(source.getOperand(index), first_bit, depth);
    };
    if (source.isCopy() || source.isMoveImmediate()) return input(1);
    if (source.isRegSequence()) {
      for (unsigned i = 1; i < source.getNumOperands(); i += 2) {
        const unsigned part = source.getOperand(i + 1).getImm();
        const unsigned start = registers_.getSubRegIdxOffset(part);
        if (start <= first_bit && first_bit + 32 <= start + registers_.getSubRegIdxSize(part))
          return word_of(source.getOperand(i), first_bit - start, depth);
      }
      return {};
    }
    // The result, then each source after its modifiers.
    if (name_of(source) == "V_CNDMASK_B32_e64" && input(1) == 0U && input(3) == 0U) {
      const Word otherwise = input(2);
      return otherwise && otherwise == input(4) ? otherwise : Word();
    }
    const auto [operation, width] = name_of(source).drop_front(2).split('_');
    if (!llvm::is_contained({"B32", "B32_e32", "B32_e64"}, width) ||
        !llvm::is_contained({"NOT", "AND", "OR", "XOR", "XNOR"}, operation))
      return {};
    const Word a = input(1);
    if (operation == "NOT") return a ? Word(~*a) : Word();
    const Word b = input(2);
    if (operation == "AND" && (a == 0U || b == 0U)) return 0;
    if (!a || !b) return {};
    if (operation == "AND") return *a & *b;
    if (operation == "OR") return *a | *b;
    return operation == "XOR" ? *a ^ *b : ~(*a ^ *b);
  }

  const llvm::MachineRegisterInfo& values_;
  const llvm::TargetRegisterInfo& registers_;
};

}  // namespace

void fold_ors_with_ones(llvm::MachineFunction& function) {
  const llvm::TargetInstrInfo& instructions = *function.getSubtarget().getInstrInfo();
  const Constants constants(function);
  for (llvm::MachineBasicBlock& block : function) {
    for (MachineInstr& logic : llvm::make_early_inc_range(block)) {
      const llvm::StringRef name = instructions.getName(logic.getOpcode());
      if (!llvm::is_contained({"S_OR_B32", "V_OR_B32_e32", "V_OR_B32_e64"}, name) ||
          !logic.allImplicitDefsAreDead() ||
          (constants.word_of(logic.getOperand(1)) != ~0U &&
           constants.word_of(logic.getOperand(2)) != ~0U))
        continue;
      static const unsigned scalar_move = opcode_named(instructions, "S_MOV_B32");
      static const unsigned vector_move = opcode_named(instructions, "V_MOV_B32_e32");
      llvm::BuildMI(block, logic, logic.getDebugLoc(),
                    instructions.get(name.starts_with("S_") ? scalar_move : vector_move),
                    logic.getOperand(0).getReg())
          .addImm(-1);
      logic.eraseFromParent();
    }
  }
}

}  // namespace wavejit::mends
