// The legacy product of a zero is +0, whatever the signs. LLVM makes a plain product of it once no
// factor can be infinite or NaN, so `fmul.legacy(0, -3)` gives -0. That fold now also needs factors
// that are not zero, or leave to ignore a zero's sign. Nor may a negation move into a factor.
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/IR/Instruction.h>
#include <llvm/Support/KnownFPClass.h>

namespace wavejit::mends {

WAVEJIT_WRAP(bool, is_plain_product,
             (const void*, const llvm::Instruction&, const llvm::Value*, const llvm::Value*, void*),
             "_ZNK4llvm10GCNTTIImpl25canSimplifyLegacyMulToMulERKNS_11InstructionEPKNS_5ValueES6_"
             "RNS_12InstCombinerE");

bool is_plain_product(const void* target, const llvm::Instruction& product,
                      const llvm::Value* first, const llvm::Value* second, void* combiner) {
  const auto is_never_zero = [&](const llvm::Value* factor) {
    return llvm::computeKnownFPClass(factor, product.getDataLayout())
        .isKnownNeverLogicalZero(
            product.getFunction()->getDenormalMode(llvm::APFloat::IEEEsingle()));
  };
  return stock_is_plain_product(target, product, first, second, combiner) &&
         (product.hasNoSignedZeros() || (is_never_zero(first) && is_never_zero(second)));
}

using Combiner = llvm::TargetLowering::DAGCombinerInfo;

WAVEJIT_WRAP(llvm::SDValue, combine_negation,
             (const llvm::TargetLowering&, llvm::SDNode*, Combiner&),
             "_ZNK4llvm20AMDGPUTargetLowering18performFNegCombineEPNS_6SDNodeERNS_"
             "14TargetLowering15DAGCombinerInfoE");

llvm::SDValue combine_negation(const llvm::TargetLowering& lowering, llvm::SDNode* negation,
                               Combiner& combiner) {
  if (is_node(*negation->getOperand(0).getNode(), "FMUL_LEGACY", combiner.DAG) &&
      !negation->getFlags().hasNoSignedZeros())
    return {};
  return stock_combine_negation(lowering, negation, combiner);
}

}  // namespace wavejit::mends
