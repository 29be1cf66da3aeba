// LLVM 22 turns a sum of products of bytes into v_dot4, and is too easily convinced. It takes any
// operation for the next `add` of the chain, and looks at two bytes of each factor. So it gives
// `a * b + (c * d >> 8)` a wrong result, and crashes on vectors. Each fold is checked here.
#include "llvm_host/mends/bit_origins.h"
#include "llvm_host/mends/names.h"
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/KnownBits.h>

namespace wavejit::mends {

using Combiner = llvm::TargetLowering::DAGCombinerInfo;
using llvm::SDValue;

WAVEJIT_WRAP(SDValue, combine_add, (const llvm::TargetLowering&, llvm::SDNode*, Combiner&),
             "_ZNK4llvm16SITargetLowering17performAddCombineEPNS_6SDNodeERNS_"
             "14TargetLowering15DAGCombinerInfoE");

namespace {

constexpr unsigned most_products = 4;

class DotProduct {
public:
  /// The v_dot4 that `value` is, at any width.
  static std::optional<DotProduct> in(SDValue value, llvm::SelectionDAG& dag) {
    if (value.getOpcode() == llvm::ISD::TRUNCATE || llvm::ISD::isExtOpcode(value.getOpcode()))
      value = value.getOperand(0);
    if (value.getOpcode() != llvm::ISD::INTRINSIC_WO_CHAIN) return std::nullopt;
    const std::uint64_t id = value.getConstantOperandVal(0);
    if (id != llvm::Intrinsic::amdgcn_sdot4 && id != llvm::Intrinsic::amdgcn_udot4)
      return std::nullopt;
    return DotProduct(dag, value, id == llvm::Intrinsic::amdgcn_sdot4);
  }

  /// Whether `sum` adds the products of its bytes to the accumulator, and nothing else.
  [[nodiscard]] bool equals(SDValue sum) {
    if (sum.getValueSizeInBits() > 32) return false;
    const SDValue accumulator = dot_.getOperand(3);
    for (unsigned products = 1; products <= most_products; ++products) {
      if (!dag_.isADDLike(sum) && sum.getOpcode() != llvm::ISD::ADD) return false;
      const unsigned side = factor_bits(sum.getOperand(0)) != 0 ? 0 : 1;
      if (!take(sum.getOperand(side))) return false;
      sum = sum.getOperand(1 - side);
      if (accumulator == dag_.getExtOrTrunc(is_signed_, sum, sum, llvm::MVT::i32) ||
          (products == most_products - 1 && llvm::isNullConstant(accumulator) && take(sum)))
        return rest_is_zero();
    }
    return false;
  }

private:
  DotProduct(llvm::SelectionDAG& dag, SDValue dot, bool is_signed)
      : dag_(dag), origins_(dag), dot_(dot), is_signed_(is_signed) {}

  /// Finds the pair of bytes that stands for `product`.
  bool take(SDValue product) {
    if (!multiplies_bytes(product)) return false;
    for (unsigned byte = 0; byte < most_products; ++byte) {
      const auto holds = [&](unsigned operand, unsigned factor) {
        return origins_.equal(dot_.getOperand(operand), 8 * byte, product.getOperand(factor), 0, 8);
      };
      if (taken_[byte] || !((holds(1, 0) && holds(2, 1)) || (holds(1, 1) && holds(2, 0)))) continue;
      taken_[byte] = true;
      return true;
    }
    return false;
  }

  [[nodiscard]] bool rest_is_zero() {
    const SDValue zero = dag_.getConstant(0, dot_, llvm::MVT::i32);
    for (unsigned byte = 0; byte < most_products; ++byte)
      if (!taken_[byte] && !origins_.equal(dot_.getOperand(1), 8 * byte, zero, 0, 8) &&
          !origins_.equal(dot_.getOperand(2), 8 * byte, zero, 0, 8))
        return false;
    return true;
  }

  /// How many bits of each factor count, or 0 if this is no product.
  [[nodiscard]] unsigned factor_bits(SDValue value) const {
    if (value.getOpcode() == llvm::ISD::MUL) return value.getScalarValueSizeInBits();
    return is_node(*value.getNode(), "MUL_U24", dag_) || is_node(*value.getNode(), "MUL_I24", dag_)
               ? 24
               : 0;
  }

  [[nodiscard]] bool multiplies_bytes(SDValue product) const {
    const unsigned bits = factor_bits(product);
    return bits != 0 && llvm::all_of(product->op_values(), [&](SDValue factor) {
             return bits == 8 ||
                    (is_signed_
                         ? dag_.ComputeMaxSignificantBits(factor)
                         : dag_.computeKnownBits(factor).trunc(bits).countMaxActiveBits()) <= 8;
           });
  }

  llvm::SelectionDAG& dag_;
  BitOrigins origins_;
  SDValue dot_;
  std::array<bool, most_products> taken_{};
  bool is_signed_;
};

}  // namespace

SDValue combine_add(const llvm::TargetLowering& lowering, llvm::SDNode* add, Combiner& combiner) {
  if (add->getValueType(0).isVector()) return {};  // none of its folds is meant for one
  const SDValue folded = stock_combine_add(lowering, add, combiner);
  if (!folded) return {};
  auto dot = DotProduct::in(folded, combiner.DAG);
  return !dot || dot->equals(SDValue(add, 0)) ? folded : SDValue();
}

}  // namespace wavejit::mends
