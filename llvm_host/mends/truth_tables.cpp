// gfx950 computes any bitwise function of three words from a truth table. LLVM reuses the slots of
// those words while it works the table out, and gets it wrong if a term is used twice, as in
// `(c & b & a) | (c & b ^ b)`. This keeps LLVM's choice of the words, and works the table out anew.
#include "llvm_host/mends/wrap.h"

#include <llvm/CodeGen/SelectionDAGISel.h>

#include <array>

namespace wavejit::mends {
namespace {

using llvm::SDValue;

/// Nothing if `value` is no bitwise function of `sources`.
std::optional<std::uint8_t> table_of(SDValue value, const std::array<SDValue, 3>& sources,
                                     unsigned depth = 0) {
  constexpr std::array<std::uint8_t, 3> columns{0xf0, 0xcc, 0xaa};
  constexpr unsigned most_depth = 12;
  for (const auto [source, column] : llvm::zip(sources, columns))
    if (value == source) return column;
  if (llvm::isNullConstant(value)) return 0;
  if (llvm::isAllOnesConstant(value)) return 0xff;
  if (!llvm::ISD::isBitwiseLogicOp(value.getOpcode()) || depth == most_depth) return std::nullopt;
  const auto left = table_of(value.getOperand(0), sources, depth + 1);
  const auto right = left ? table_of(value.getOperand(1), sources, depth + 1) : std::nullopt;
  if (!right) return std::nullopt;
  if (value.getOpcode() == llvm::ISD::AND) return *left & *right;
  return value.getOpcode() == llvm::ISD::OR ? *left | *right : *left ^ *right;
}

}  // namespace

WAVEJIT_WRAP(bool, select_truth_table,
             (const llvm::SelectionDAGISel&, SDValue, SDValue&, SDValue&, SDValue&, SDValue&),
             "_ZNK4llvm18AMDGPUDAGToDAGISel12SelectBITOP3ENS_7SDValueERS1_S2_S2_S2_");

bool select_truth_table(const llvm::SelectionDAGISel& selector, SDValue logic, SDValue& first,
                        SDValue& second, SDValue& third, SDValue& table) {
  if (!stock_select_truth_table(selector, logic, first, second, third, table)) return false;
  const auto right = table_of(logic, {first, second, third});
  if (right) table = selector.CurDAG->getTargetConstant(*right, llvm::SDLoc(logic), llvm::MVT::i32);
  return right.has_value();
}

}  // namespace wavejit::mends
