// LLVM's two ways to fold an instruction to a constant. A function can be wrapped only once, and
// these serve three mends: uneven_casts, uneven_loads and wave_sums.
#include "llvm_host/mends/uneven_casts.h"
#include "llvm_host/mends/wave_sums.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/Instructions.h>

namespace wavejit::mends {

using llvm::Constant;
using llvm::Instruction;

WAVEJIT_WRAP(Constant*, fold_instruction,
             (const Instruction*, const llvm::DataLayout&, const void*),
             "_ZN4llvm23ConstantFoldInstructionEPKNS_11InstructionERKNS_10DataLayoutEPKNS_"
             "17TargetLibraryInfoE");
WAVEJIT_WRAP(Constant*, fold_operands,
             (const Instruction*, llvm::ArrayRef<Constant*>, const llvm::DataLayout&, const void*,
              bool),
             "_ZN4llvm24ConstantFoldInstOperandsEPKNS_11InstructionENS_8ArrayRefIPNS_"
             "8ConstantEEERKNS_10DataLayoutEPKNS_17TargetLibraryInfoEb");

Constant* fold_instruction(const Instruction* instruction, const llvm::DataLayout& layout,
                           const void* library) {
  if (llvm::any_of(instruction->operand_values(), is_uneven_cast) ||
      (llvm::isa<llvm::LoadInst>(instruction) &&
       may_load_unevenly(instruction->getOperand(0), instruction->getType())))
    return nullptr;
  if (is_uneven_cast(instruction)) {
    auto* operand = llvm::dyn_cast<Constant>(instruction->getOperand(0));
    return operand != nullptr ? fold_uneven_cast(operand, instruction->getType(), layout) : nullptr;
  }
  return depends_on_lanes(instruction) ? nullptr
                                       : stock_fold_instruction(instruction, layout, library);
}

Constant* fold_operands(const Instruction* instruction, llvm::ArrayRef<Constant*> operands,
                        const llvm::DataLayout& layout, const void* library, bool may_vary) {
  if (llvm::isa<llvm::LoadInst>(instruction) &&
      may_load_unevenly(operands.front(), instruction->getType()))
    return nullptr;
  if (is_uneven_cast(instruction))
    return fold_uneven_cast(operands.front(), instruction->getType(), layout);
  return depends_on_lanes(instruction)
             ? nullptr
             : stock_fold_operands(instruction, operands, layout, library, may_vary);
}

}  // namespace wavejit::mends
