// LLVM takes the product of a vector of flags to be 0 or 1, even where each flag is 0 or -1. With
// an odd number of them it is 0 or -1.
#include "llvm_host/mends/call_folds.h"

#include <llvm/Transforms/InstCombine/InstCombiner.h>

namespace wavejit::mends {

llvm::Instruction* signed_product_of_flags(llvm::InstCombiner& combiner, llvm::CallInst& call) {
  if (call.getIntrinsicID() != llvm::Intrinsic::vector_reduce_mul) return nullptr;
  const auto* widened = llvm::dyn_cast<llvm::SExtInst>(call.getArgOperand(0));
  if (widened == nullptr) return nullptr;
  const auto* flags = llvm::dyn_cast<llvm::FixedVectorType>(widened->getSrcTy());
  if (flags == nullptr || !flags->isIntOrIntVectorTy(1) || flags->getNumElements() % 2 == 0)
    return nullptr;
  return new llvm::SExtInst(combiner.Builder.CreateAndReduce(widened->getOperand(0)),
                            call.getType());
}

}  // namespace wavejit::mends
