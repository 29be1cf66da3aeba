// LLVM converts an integer straight to a wider float, if the narrow one in between has enough
// precision for it. It does not ask for the range, so `float(half(n << 16))` was not infinite.
#include "llvm_host/mends/wrap.h"

#include <llvm/Transforms/InstCombine/InstCombiner.h>

namespace wavejit::mends {
namespace {

bool may_overflow(const llvm::InstCombiner& combiner, const llvm::Value* value) {
  if (!llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst>(value)) return false;
  const auto* conversion = llvm::cast<llvm::CastInst>(value);
  const llvm::Value* number = conversion->getOperand(0);
  const unsigned bits = llvm::isa<llvm::SIToFPInst>(value)
                            ? combiner.ComputeMaxSignificantBits(number, conversion)
                            : combiner.computeKnownBits(number, conversion).countMaxActiveBits();
  const llvm::fltSemantics& format = value->getType()->getScalarType()->getFltSemantics();
  return static_cast<int>(bits) > llvm::APFloat::semanticsMaxExponent(format) + 1;
}

}  // namespace

WAVEJIT_WRAP(llvm::Instruction*, combine_widening, (llvm::InstCombiner&, llvm::CastInst&),
             "_ZN4llvm16InstCombinerImpl10visitFPExtERNS_8CastInstE");

llvm::Instruction* combine_widening(llvm::InstCombiner& combiner, llvm::CastInst& widening) {
  if (may_overflow(combiner, widening.getOperand(0))) return nullptr;
  return stock_combine_widening(combiner, widening);
}

}  // namespace wavejit::mends
