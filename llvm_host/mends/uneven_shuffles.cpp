// LLVM moves a bit cast through a shuffle as if each element of one type held whole elements of the
// other. From `<3 x i64>` to `<4 x i48>` it makes invalid IR. It does so too when it moves a
// shuffle through two calls of one intrinsic whose operands differ in type, such as `fptoui.sat` of
// floats and of doubles. The pass is left out for a function with such a cast or such calls.
#include "llvm_host/mends/uneven_casts.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PassManager.h>

namespace wavejit::mends {
namespace {

bool has_unlike_operands(const llvm::Function& function) {
  llvm::SmallDenseMap<std::pair<unsigned, llvm::Type*>, llvm::FunctionType*> signatures;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (is_uneven_cast(&instruction)) return true;
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (call == nullptr || !call->getType()->isVectorTy() ||
        !llvm::isTriviallyVectorizable(call->getIntrinsicID()))
      continue;
    const auto [first, _] =
        signatures.try_emplace({call->getIntrinsicID(), call->getType()}, call->getFunctionType());
    if (first->second != call->getFunctionType()) return true;
  }
  return false;
}

}  // namespace

WAVEJIT_WRAP(llvm::PreservedAnalyses, combine_vectors, (void*, llvm::Function&, void*),
             "_ZN4llvm17VectorCombinePass3runERNS_8FunctionERNS_15AnalysisManagerIS1_JEEE");

llvm::PreservedAnalyses combine_vectors(void* pass, llvm::Function& function, void* analyses) {
  if (has_unlike_operands(function)) return llvm::PreservedAnalyses::all();
  return stock_combine_vectors(pass, function, analyses);
}

}  // namespace wavejit::mends
