// Where s0 to s3 describe the scratch memory, a caller still passes its first `inreg` arguments in
// them, while the callee looks from s4 on. There they become plain arguments, on both sides.
#include "codegen/mends/mends.h"

#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace wavejit::mends {
namespace {

/// Of a function or a call.
template <class Side>
void drop_marks(Side& side, const llvm::Function& home, const Unit& unit) {
  namespace convention = llvm::CallingConv;
  if (!side.getAttributes().hasAttrSomewhere(llvm::Attribute::InReg) ||
      !llvm::is_contained({convention::C, convention::Fast, convention::Cold},
                          side.getCallingConv()) ||
      unit.machine.getSubtargetImpl(home)->checkFeatures("+architected-flat-scratch"))
    return;
  for (unsigned index = 0; index < side.arg_size(); ++index)
    side.removeParamAttr(index, llvm::Attribute::InReg);
}

}  // namespace

void pass_scalars_plainly(const Unit& unit) {
  for (llvm::Function& function : unit.module) {
    if (function.isIntrinsic()) continue;
    drop_marks(function, function, unit);
    for (llvm::Instruction& instruction : llvm::instructions(function))
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
          call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::not_intrinsic)
        drop_marks(*call, function, unit);
  }
}

}  // namespace wavejit::mends
