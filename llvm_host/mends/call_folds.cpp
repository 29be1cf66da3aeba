#include "llvm_host/mends/call_folds.h"

#include "llvm_host/mends/wrap.h"

#include <initializer_list>

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::Instruction*, combine_call, (llvm::InstCombiner&, llvm::CallInst&),
             "_ZN4llvm16InstCombinerImpl13visitCallInstERNS_8CallInstE");

llvm::Instruction* combine_call(llvm::InstCombiner& combiner, llvm::CallInst& call) {
  for (const auto mend : {without_idle_elements, signed_product_of_flags})
    if (llvm::Instruction* replacement = mend(combiner, call)) return replacement;
  return stock_combine_call(combiner, call);
}

}  // namespace wavejit::mends
