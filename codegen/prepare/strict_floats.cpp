#include "codegen/prepare/strict_floats.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>

namespace wavejit {
namespace {

namespace id = llvm::Intrinsic;
using Strict = llvm::ConstrainedFPIntrinsic;

bool back_end_has(const Strict& call) {
  const llvm::Type* result = call.getType()->getScalarType();
  const llvm::Type* source = call.getArgOperand(0)->getType()->getScalarType();
  if (result->isBFloatTy()) return false;
  switch (call.getIntrinsicID()) {
  case id::experimental_constrained_fadd:
  case id::experimental_constrained_fsub:
  case id::experimental_constrained_fmul:
  case id::experimental_constrained_fma:
  case id::experimental_constrained_fmuladd:
  case id::experimental_constrained_ldexp: return true;
  case id::experimental_constrained_fptrunc: return source->isFloatTy() || result->isFloatTy();
  default: return false;
  }
}

llvm::Value* plain_form(Strict& call) {
  llvm::IRBuilder<> builder(&call);
  if (llvm::isa<llvm::FPMathOperator>(call)) builder.setFastMathFlags(call.getFastMathFlags());
  const llvm::SmallVector<llvm::Value*> operands(
      llvm::drop_end(call.args(), call.arg_size() - call.getNonMetadataArgCount()));
  if (const auto* test = llvm::dyn_cast<llvm::ConstrainedFPCmpIntrinsic>(&call))
    return builder.CreateFCmp(test->getPredicate(), operands[0], operands[1]);
  const llvm::StringRef name = id::getBaseName(call.getIntrinsicID()).rsplit('.').second;
  for (unsigned opcode = llvm::Instruction::BinaryOpsBegin; opcode < llvm::Instruction::CastOpsEnd;
       ++opcode) {
    if (name != llvm::Instruction::getOpcodeName(opcode)) continue;
    return llvm::Instruction::isCast(opcode)
               ? builder.CreateCast(static_cast<llvm::Instruction::CastOps>(opcode), operands[0],
                                    call.getType())
               : builder.CreateNAryOp(opcode, operands);
  }
  return builder.CreateIntrinsic(call.getType(), id::lookupIntrinsicID(("llvm." + name).str()),
                                 operands);
}

}  // namespace

void relax_strict_floats(llvm::Module& module) {
  const bool sets_rounding = llvm::any_of(module, [](const llvm::Function& function) {
    return llvm::is_contained<id::ID>(
        {id::set_rounding, id::set_fpenv, id::set_fpmode, id::amdgcn_s_setreg},
        function.getIntrinsicID());
  });
  for (llvm::Function& function : module) {
    if (!function.isConstrainedFPIntrinsic()) continue;
    for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
      auto& call = *llvm::cast<Strict>(user);
      // A rounding to `bfloat` takes no notice of the mode.
      const auto rounding = call.getRoundingMode();
      const bool rounds_alike = !rounding || !sets_rounding ||
                                (rounding == llvm::RoundingMode::NearestTiesToEven &&
                                 call.getType()->getScalarType()->isBFloatTy());
      if (back_end_has(call) || !rounds_alike) continue;
      call.replaceAllUsesWith(plain_form(call));
      call.eraseFromParent();
    }
  }
}

}  // namespace wavejit
