// LLVM folds a wave's reduction of a constant to that constant. A sum, a difference or a parity
// depends on how many lanes there are: 64 lanes of 3 add up to 192. Those are not folded.
#include "llvm_host/mends/uneven_casts.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace wavejit::mends {
namespace {

using llvm::Constant;
using llvm::Instruction;

bool counts_lanes(const llvm::Value* value) {
  namespace id = llvm::Intrinsic;
  const auto* call = llvm::dyn_cast_or_null<llvm::IntrinsicInst>(value);
  return call != nullptr &&
         llvm::is_contained({id::amdgcn_wave_reduce_add, id::amdgcn_wave_reduce_sub,
                             id::amdgcn_wave_reduce_xor, id::amdgcn_wave_reduce_fadd,
                             id::amdgcn_wave_reduce_fsub},
                            call->getIntrinsicID());
}

}  // namespace

// These are the three ways into the folder of calls. The last two also serve uneven_casts.
WAVEJIT_WRAP(bool, can_fold_call, (const llvm::CallBase*, const llvm::Function*),
             "_ZN4llvm21canConstantFoldCallToEPKNS_8CallBaseEPKNS_8FunctionE");
WAVEJIT_WRAP(Constant*, fold_instruction,
             (const Instruction*, const llvm::DataLayout&, const void*),
             "_ZN4llvm23ConstantFoldInstructionEPKNS_11InstructionERKNS_10DataLayoutEPKNS_"
             "17TargetLibraryInfoE");
WAVEJIT_WRAP(Constant*, fold_operands,
             (const Instruction*, llvm::ArrayRef<Constant*>, const llvm::DataLayout&, const void*,
              bool),
             "_ZN4llvm24ConstantFoldInstOperandsEPKNS_11InstructionENS_8ArrayRefIPNS_"
             "8ConstantEEERKNS_10DataLayoutEPKNS_17TargetLibraryInfoEb");

bool can_fold_call(const llvm::CallBase* call, const llvm::Function* callee) {
  return !counts_lanes(call) && stock_can_fold_call(call, callee);
}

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
  return counts_lanes(instruction) ? nullptr : stock_fold_instruction(instruction, layout, library);
}

Constant* fold_operands(const Instruction* instruction, llvm::ArrayRef<Constant*> operands,
                        const llvm::DataLayout& layout, const void* library, bool may_vary) {
  if (llvm::isa<llvm::LoadInst>(instruction) &&
      may_load_unevenly(operands.front(), instruction->getType()))
    return nullptr;
  if (is_uneven_cast(instruction))
    return fold_uneven_cast(operands.front(), instruction->getType(), layout);
  return counts_lanes(instruction)
             ? nullptr
             : stock_fold_operands(instruction, operands, layout, library, may_vary);
}

}  // namespace wavejit::mends
