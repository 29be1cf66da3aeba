// LLVM moves a bit cast through a shuffle as if each element of one type held whole elements of the
// other. From `<3 x i64>` to `<4 x i48>` it makes invalid IR. The pass that does so is left out for
// a function with such a cast.
#include "llvm_host/mends/uneven_casts.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PassManager.h>

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::PreservedAnalyses, combine_vectors, (void*, llvm::Function&, void*),
             "_ZN4llvm17VectorCombinePass3runERNS_8FunctionERNS_15AnalysisManagerIS1_JEEE");

llvm::PreservedAnalyses combine_vectors(void* pass, llvm::Function& function, void* analyses) {
  if (llvm::any_of(llvm::make_pointer_range(llvm::instructions(function)), is_uneven_cast))
    return llvm::PreservedAnalyses::all();
  return stock_combine_vectors(pass, function, analyses);
}

}  // namespace wavejit::mends
