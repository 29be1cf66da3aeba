// LLVM 22 turns a sum of products of bytes into v_dot4, and is too easily convinced. It takes any
// operation for the next `add` of the chain, and looks at two bytes of each factor. So it gives
// `a * b + (c * d >> 8)` a wrong result, and crashes on vectors. Each fold is checked here.
//
// The caller is in the same object file, and only LLD's `--wrap` reaches such a call.
#include <llvm/CodeGen/SelectionDAG.h>
#include <llvm/CodeGen/TargetLowering.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Support/KnownBits.h>

namespace wavejit {

using Combiner = llvm::TargetLowering::DAGCombinerInfo;
using llvm::SDValue;

SDValue stock_combine_add(const llvm::TargetLowering&, llvm::SDNode*, Combiner&) asm(
    "__real__ZNK4llvm16SITargetLowering17performAddCombineEPNS_6SDNodeERNS_"
    "14TargetLowering15DAGCombinerInfoE");
SDValue combine_add(const llvm::TargetLowering&, llvm::SDNode*, Combiner&) asm(
    "__wrap__ZNK4llvm16SITargetLowering17performAddCombineEPNS_6SDNodeERNS_"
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
    return DotProduct(dag, value.getOperand(3), id == llvm::Intrinsic::amdgcn_sdot4);
  }

  /// Whether `sum` adds nothing but products of bytes to the accumulator.
  [[nodiscard]] bool equals(SDValue sum) const {
    if (sum.getValueSizeInBits() > 32) return false;
    for (unsigned products = 1; products <= most_products; ++products) {
      if (!dag_.isADDLike(sum) && sum.getOpcode() != llvm::ISD::ADD) return false;
      const unsigned side = factor_bits(sum.getOperand(0)) != 0 ? 0 : 1;
      if (!multiplies_bytes(sum.getOperand(side))) return false;
      sum = sum.getOperand(1 - side);
      if (accumulator_ == dag_.getExtOrTrunc(is_signed_, sum, sum, llvm::MVT::i32)) return true;
      if (products == most_products - 1 && llvm::isNullConstant(accumulator_) &&
          multiplies_bytes(sum))
        return true;
    }
    return false;
  }

private:
  DotProduct(llvm::SelectionDAG& dag, SDValue accumulator, bool is_signed)
      : dag_(dag), accumulator_(accumulator), is_signed_(is_signed) {}

  /// How many bits of each factor count, or 0 if this is no product.
  [[nodiscard]] unsigned factor_bits(SDValue value) const {
    if (value.getOpcode() == llvm::ISD::MUL) return value.getScalarValueSizeInBits();
    const std::string name = value->getOperationName(&dag_);
    return name.ends_with("MUL_U24") || name.ends_with("MUL_I24") ? 24 : 0;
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
  SDValue accumulator_;
  bool is_signed_;
};

}  // namespace

SDValue combine_add(const llvm::TargetLowering& lowering, llvm::SDNode* add, Combiner& combiner) {
  if (add->getValueType(0).isVector()) return {};  // none of its folds is meant for one
  const SDValue folded = stock_combine_add(lowering, add, combiner);
  if (!folded) return {};
  const auto dot = DotProduct::in(folded, combiner.DAG);
  return !dot || dot->equals(SDValue(add, 0)) ? folded : SDValue();
}

}  // namespace wavejit
