// LLVM turns two multiply-adds on elements of `<2 x half>` into v_dot2. It takes two different
// index expressions for two different elements, so `a[0] * b[0] + a[i] * b[i]` is wrong for i = 0.
// And on gfx90a, v_dot2 reads a subnormal half as zero. The fold is refused in both cases.
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/TargetLowering.h>

namespace wavejit::mends {
namespace {

using llvm::SDNode;

bool has_constant_index(const SDNode& fma) {
  const llvm::SDValue element = fma.getOperand(0).getOperand(0);
  return llvm::isa<llvm::ConstantSDNode>(element.getOperand(1));
}

bool loses_subnormals(const SDNode& outer, const SDNode& inner, const llvm::SelectionDAG& dag) {
  // A function that flushes floats loses them in the multiply-adds too.
  return dag.getSubtarget().getCPU() == "gfx90a" &&
         !dag.getDenormalMode(llvm::MVT::f32).inputsAreZero() &&
         !(outer.getFlags().hasApproximateFuncs() && inner.getFlags().hasApproximateFuncs());
}

}  // namespace

WAVEJIT_WRAP(llvm::SDValue, combine_fma,
             (const void*, SDNode*, llvm::TargetLowering::DAGCombinerInfo&),
             "_ZNK4llvm16SITargetLowering17performFMACombineEPNS_6SDNodeERNS_"
             "14TargetLowering15DAGCombinerInfoE");

llvm::SDValue combine_fma(const void* lowering, SDNode* outer,
                          llvm::TargetLowering::DAGCombinerInfo& combiner) {
  const llvm::SDValue folded = stock_combine_fma(lowering, outer, combiner);
  if (!folded || !is_node(*folded.getNode(), "FDOT2", combiner.DAG)) return folded;
  const SDNode& inner = *outer->getOperand(2).getNode();
  const bool holds = has_constant_index(*outer) && has_constant_index(inner) &&
                     !loses_subnormals(*outer, inner, combiner.DAG);
  return holds ? folded : llvm::SDValue();
}

}  // namespace wavejit::mends
