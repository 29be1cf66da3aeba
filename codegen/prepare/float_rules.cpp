#include "codegen/prepare/float_rules.h"

#include "codegen/prepare/libraries.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace wavejit {
namespace {

void unfuse(llvm::IntrinsicInst& multiply_add) {
  llvm::IRBuilder<> builder(&multiply_add);
  builder.setFastMathFlags(multiply_add.getFastMathFlags());
  llvm::Value* product = builder.CreateFMul(multiply_add.getOperand(0), multiply_add.getOperand(1));
  multiply_add.replaceAllUsesWith(builder.CreateFAdd(product, multiply_add.getOperand(2)));
  multiply_add.eraseFromParent();
}

/// Whether `fma(a, b, -product)` takes its rounding error, as inlined library code does for extra
/// precision. To fuse it into another user would count that error twice.
bool is_measured(const llvm::Instruction& product) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  const auto adds = [](const llvm::Value* addend) {
    return llvm::any_of(addend->users(), [&](const llvm::User* user) {
      return match(user,
                   m_Intrinsic<llvm::Intrinsic::fma>(m_Value(), m_Value(), m_Specific(addend)));
    });
  };
  return product.getOpcode() == llvm::Instruction::FMul &&
         (adds(&product) || llvm::any_of(product.users(), [&](const llvm::User* user) {
            return match(user, m_FNeg(m_Value())) && adds(user);
          }));
}

llvm::AttributeList without_float_promises(llvm::LLVMContext& context, llvm::AttributeList list) {
  for (const unsigned index : list.indexes())
    list = list.removeAttributeAtIndex(context, index, llvm::Attribute::NoFPClass);
  return list;
}

}  // namespace

void set_contraction(llvm::Function& function, FpContract contract) {
  if (contract == FpContract::on || is_device_library_code(function)) return;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!llvm::isa<llvm::FPMathOperator>(instruction)) continue;
    if (contract == FpContract::fast) {
      using Operation = llvm::Instruction;
      if (llvm::is_contained({Operation::FAdd, Operation::FSub, Operation::FMul},
                             instruction.getOpcode()) &&
          !is_measured(instruction))
        instruction.setHasAllowContract(true);
      continue;
    }
    instruction.setHasAllowContract(false);
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::fmuladd) unfuse(*call);
  }
}

void set_fast_math(llvm::Function& function, bool fast) {
  if (is_device_library_code(function)) return;
  for (const char* name : {"no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math"})
    function.addFnAttr(name, fast ? "true" : "false");
  llvm::LLVMContext& context = function.getContext();
  if (!fast) function.setAttributes(without_float_promises(context, function.getAttributes()));
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (llvm::isa<llvm::FPMathOperator>(instruction)) instruction.setFast(fast);
    if (fast) continue;
    instruction.setMetadata(llvm::LLVMContext::MD_fpmath, nullptr);
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call == nullptr) continue;
    call->setAttributes(without_float_promises(context, call->getAttributes()));
    if (call->getIntrinsicID() == llvm::Intrinsic::fmuladd)
      unfuse(llvm::cast<llvm::IntrinsicInst>(*call));
  }
}

}  // namespace wavejit
