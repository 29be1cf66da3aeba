// LLVM folds the bit cast of a constant vector as if each element of one type held whole elements
// of the other. So `<5 x i16>` as `<2 x i40>` loses bits. Such a cast goes through one integer.
// The folder's calls within itself cannot be wrapped, so each way into it is, here and in
// instruction_folds.
#include "llvm_host/mends/uneven_casts.h"

#include "llvm_host/mends/wrap.h"

#include <llvm/Analysis/TargetFolder.h>
#include <llvm/IR/Operator.h>

namespace wavejit::mends {
namespace {

bool is_uneven(unsigned opcode, const llvm::Type* from, const llvm::Type* to) {
  const auto [small, large] = std::minmax({from->getScalarSizeInBits(), to->getScalarSizeInBits()});
  return opcode == llvm::Instruction::BitCast && small != 0 && large % small != 0;
}

}  // namespace

WAVEJIT_WRAP(llvm::Constant*, fold_cast,
             (unsigned, llvm::Constant*, llvm::Type*, const llvm::DataLayout&),
             "_ZN4llvm23ConstantFoldCastOperandEjPNS_8ConstantEPNS_4TypeERKNS_10DataLayoutE");
WAVEJIT_WRAP(llvm::Constant*, fold_constant,
             (const llvm::Constant*, const llvm::DataLayout&, const void*),
             "_ZN4llvm20ConstantFoldConstantEPKNS_8ConstantERKNS_10DataLayoutEPKNS_"
             "17TargetLibraryInfoE");
WAVEJIT_WRAP(llvm::Value*, fold_for_builder,
             (const llvm::TargetFolder&, llvm::Instruction::CastOps, llvm::Value*, llvm::Type*),
             "_ZNK4llvm12TargetFolder8FoldCastENS_11Instruction7CastOpsEPNS_5ValueEPNS_4TypeE");
WAVEJIT_WRAP(llvm::Constant*, undo_cast,
             (llvm::Constant*, llvm::Type*, unsigned, const llvm::DataLayout&, void*),
             "_ZN4llvm18getLosslessInvCastEPNS_8ConstantEPNS_4TypeEjRKNS_10DataLayoutEPNS_"
             "18PreservedCastFlagsE");

bool is_uneven_cast(const llvm::Value* value) {
  const auto* cast = llvm::dyn_cast<llvm::BitCastOperator>(value);
  return cast != nullptr && is_uneven(cast->getOpcode(), cast->getSrcTy(), cast->getDestTy());
}

llvm::Constant* fold_uneven_cast(llvm::Constant* value, llvm::Type* type,
                                 const llvm::DataLayout& layout) {
  constexpr unsigned opcode = llvm::Instruction::BitCast;
  llvm::Type* whole = llvm::Type::getIntNTy(type->getContext(), type->getPrimitiveSizeInBits());
  return stock_fold_cast(opcode, stock_fold_cast(opcode, value, whole, layout), type, layout);
}

llvm::Constant* fold_cast(unsigned opcode, llvm::Constant* value, llvm::Type* type,
                          const llvm::DataLayout& layout) {
  return is_uneven(opcode, value->getType(), type) ? fold_uneven_cast(value, type, layout)
                                                   : stock_fold_cast(opcode, value, type, layout);
}

llvm::Constant* undo_cast(llvm::Constant* value, llvm::Type* type, unsigned opcode,
                          const llvm::DataLayout& layout, void* flags) {
  if (is_uneven(opcode, value->getType(), type)) return nullptr;
  return stock_undo_cast(value, type, opcode, layout, flags);
}

/// The cast stays an instruction, which is folded later.
llvm::Value* fold_for_builder(const llvm::TargetFolder& folder, llvm::Instruction::CastOps opcode,
                              llvm::Value* value, llvm::Type* type) {
  if (is_uneven(opcode, value->getType(), type)) return nullptr;
  return stock_fold_for_builder(folder, opcode, value, type);
}

llvm::Constant* fold_constant(const llvm::Constant* value, const llvm::DataLayout& layout,
                              const void* library) {
  if (!is_uneven_cast(value)) return stock_fold_constant(value, layout, library);
  auto* operand = llvm::cast<llvm::Constant>(value->getOperand(0));
  return fold_uneven_cast(fold_constant(operand, layout, library), value->getType(), layout);
}

}  // namespace wavejit::mends
