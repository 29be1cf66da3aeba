// The elements of a `<4 x i48>` lie 6 bytes apart, and those of an array of `i48` lie 8 apart. LLVM
// rewrites the address of the first kind as one of the second, so `load(p)[i]` reads the wrong
// bytes. Such an address is left as it is.
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>

namespace wavejit::mends {

WAVEJIT_WRAP(llvm::Instruction*, combine_address, (void*, llvm::GetElementPtrInst&),
             "_ZN4llvm16InstCombinerImpl22visitGetElementPtrInstERNS_17GetElementPtrInstE");

llvm::Instruction* combine_address(void* combiner, llvm::GetElementPtrInst& address) {
  if (address.getNumIndices() > 1)
    for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step)
      if (step.isVector() &&
          address.getDataLayout().getTypeAllocSizeInBits(step.getIndexedType()) !=
              address.getDataLayout().getTypeSizeInBits(step.getIndexedType()))
        return nullptr;
  return stock_combine_address(combiner, address);
}

}  // namespace wavejit::mends
