// LLVM passes a vector of elements wider than 32 bits as a row of words. If the width is no
// multiple of 32, as in `<2 x i48>`, caller and callee cut that row differently. Here each element
// gets its own words, which are as many as LLVM has counted.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/TargetLowering.h>

namespace wavejit::mends {

WAVEJIT_WRAP(unsigned, break_vector_down,
             (const llvm::TargetLowering&, llvm::LLVMContext&, unsigned, llvm::EVT, llvm::EVT&,
              unsigned&, llvm::MVT&),
             "_ZNK4llvm16SITargetLowering36getVectorTypeBreakdownForCallingConvERNS_"
             "11LLVMContextEjNS_3EVTERS3_RjRNS_3MVTE");

unsigned break_vector_down(const llvm::TargetLowering& lowering, llvm::LLVMContext& context,
                           unsigned convention, llvm::EVT vector, llvm::EVT& part, unsigned& parts,
                           llvm::MVT& word) {
  const unsigned words =
      stock_break_vector_down(lowering, context, convention, vector, part, parts, word);
  const unsigned width = vector.getScalarSizeInBits();
  if (convention != llvm::CallingConv::AMDGPU_KERNEL && width > 32 && width % 32 != 0) {
    part = vector.getScalarType();
    parts = vector.getVectorNumElements();
  }
  return words;
}

}  // namespace wavejit::mends
