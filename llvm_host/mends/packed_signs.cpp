// For `copysign` of a pair of 16-bit floats with signs from a wider type, LLVM truncates each sign
// source to 16 bits, and so takes a bit of its mantissa. This gives it the upper bits.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>

namespace wavejit::mends {

using llvm::SDValue;

WAVEJIT_WRAP(SDValue, lower_copysign, (const llvm::TargetLowering&, SDValue, llvm::SelectionDAG&),
             "_ZNK4llvm16SITargetLowering14lowerFCOPYSIGNENS_7SDValueERNS_12SelectionDAGE");

SDValue lower_copysign(const llvm::TargetLowering& lowering, SDValue copysign,
                       llvm::SelectionDAG& dag) {
  const llvm::EVT type = copysign.getValueType();
  const SDValue signs = copysign.getOperand(1);
  if (type.getVectorNumElements() != 2 || signs.getValueType() == type)
    return stock_lower_copysign(lowering, copysign, dag);
  const llvm::SDLoc place(copysign);
  const unsigned halves = signs.getScalarValueSizeInBits() / 16;
  const SDValue parts = dag.getBitcast(llvm::MVT::getVectorVT(llvm::MVT::i16, 2 * halves), signs);
  const SDValue tops =
      dag.getBuildVector(llvm::MVT::v2i16, place,
                         {dag.getExtractVectorElt(place, llvm::MVT::i16, parts, halves - 1),
                          dag.getExtractVectorElt(place, llvm::MVT::i16, parts, 2 * halves - 1)});
  return dag.getNode(llvm::ISD::FCOPYSIGN, place, type, copysign.getOperand(0),
                     dag.getBitcast(type, tops));
}

}  // namespace wavejit::mends
