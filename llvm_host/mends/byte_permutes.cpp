// LLVM turns shifts, masks and ors of whole bytes into v_perm_b32, and loses track of some. It
// takes the bytes that `ashr` filled with the sign for zeros or for other bytes, as in `(a >> 24) &
// 0xff00 | b >> 24 | b << 16`. Each such fold is checked here, bit by bit.
#include "llvm_host/mends/bit_origins.h"
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/TargetLowering.h>

namespace wavejit::mends {

using Combiner = llvm::TargetLowering::DAGCombinerInfo;
using llvm::SDValue;

WAVEJIT_WRAP(SDValue, combine, (const llvm::TargetLowering&, llvm::SDNode*, Combiner&),
             "_ZNK4llvm16SITargetLowering17PerformDAGCombineEPNS_6SDNodeERNS_"
             "14TargetLowering15DAGCombinerInfoE");

SDValue combine(const llvm::TargetLowering& lowering, llvm::SDNode* node, Combiner& combiner) {
  const unsigned opcode = node->getOpcode();
  const bool moves_bytes =
      (opcode == llvm::ISD::OR || opcode == llvm::ISD::FSHR || opcode == llvm::ISD::AND) &&
      node->getValueType(0) == llvm::MVT::i32;
  const SDValue folded = stock_combine(lowering, node, combiner);
  if (!moves_bytes || !folded || folded.getOpcode() == opcode) return folded;
  // An `or` that leaves every byte in its place becomes the source itself.
  if (opcode == llvm::ISD::AND && !is_node(*folded.getNode(), "PERM", combiner.DAG)) return folded;
  return BitOrigins(combiner.DAG).equal(SDValue(node, 0), 0, folded, 0, 32) ? folded : SDValue();
}

}  // namespace wavejit::mends
