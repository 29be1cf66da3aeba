#include "llvm_host/mends/bit_origins.h"
#include "llvm_host/mends/names.h"

namespace wavejit::mends {
namespace {

namespace isd = llvm::ISD;
using llvm::SDValue;

constexpr unsigned most_depth = 24;

std::optional<unsigned> constant_operand(SDValue value, unsigned index) {
  auto* constant = llvm::dyn_cast<llvm::ConstantSDNode>(value.getOperand(index));
  return constant != nullptr ? std::optional<unsigned>(constant->getLimitedValue(UINT32_MAX))
                             : std::nullopt;
}

}  // namespace

BitOrigins::Origin BitOrigins::of(SDValue value, unsigned bit, unsigned depth) {
  if (const auto found = known_.find({value, bit}); found != known_.end()) return found->second;
  const std::optional<Origin> origin =
      depth < most_depth ? follow(value, bit, depth + 1) : std::nullopt;
  return known_[{value, bit}] = origin.value_or(Origin{value, bit});
}

bool BitOrigins::equal(SDValue a, unsigned a_first, SDValue b, unsigned b_first, unsigned count) {
  for (unsigned i = 0; i < count; ++i)
    if (of(a, a_first + i) != of(b, b_first + i)) return false;
  return true;
}

std::optional<BitOrigins::Origin> BitOrigins::follow(SDValue value, unsigned bit, unsigned depth) {
  const Origin zero{{}, 0};
  const Origin one{{}, 1};
  const unsigned width = value.getScalarValueSizeInBits();
  const auto from = [&](unsigned operand, unsigned at) {
    return of(value.getOperand(operand), at, depth);
  };
  const auto operand_width = [&] {
    return static_cast<unsigned>(value.getOperand(0).getScalarValueSizeInBits());
  };

  if (value.getOpcode() == isd::BITCAST) return from(0, bit);
  if (value.getOpcode() == isd::BUILD_VECTOR) return from(bit / width, bit % width);
  if (value.getValueType().isVector() || value.getResNo() != 0) return std::nullopt;
  switch (value.getOpcode()) {
  case isd::Constant: return value->getAsAPIntVal()[bit] ? one : zero;
  case isd::TRUNCATE:
  case isd::AssertZext:
  case isd::AssertSext: return from(0, bit);
  case isd::BSWAP: return from(0, width - 8 - bit / 8 * 8 + bit % 8);
  case isd::ZERO_EXTEND: return bit < operand_width() ? from(0, bit) : zero;
  case isd::SIGN_EXTEND: return from(0, std::min(bit, operand_width() - 1));
  case isd::ANY_EXTEND: return bit < operand_width() ? std::optional(from(0, bit)) : std::nullopt;
  case isd::SIGN_EXTEND_INREG:
    return from(
        0, std::min<unsigned>(
               bit, llvm::cast<llvm::VTSDNode>(value.getOperand(1))->getVT().getSizeInBits() - 1));
  case isd::LOAD: {
    const auto& load = *llvm::cast<llvm::LoadSDNode>(value);
    if (load.getExtensionType() == isd::ZEXTLOAD && bit >= load.getMemoryVT().getSizeInBits())
      return zero;
    return std::nullopt;
  }
  case isd::EXTRACT_VECTOR_ELT: {
    const auto index = constant_operand(value, 1);
    if (!index || *index >= value.getOperand(0).getValueType().getVectorNumElements() ||
        bit >= operand_width())
      return std::nullopt;
    return from(0, *index * operand_width() + bit);
  }
  case isd::AND:
  case isd::OR: {
    const auto [neutral, absorbing] =
        value.getOpcode() == isd::AND ? std::pair(one, zero) : std::pair(zero, one);
    const Origin right = from(1, bit);
    if (right == absorbing) return right;
    const Origin left = from(0, bit);
    if (right == neutral || left == absorbing) return left;
    return left == neutral ? std::optional(right) : std::nullopt;
  }
  case isd::SHL:
  case isd::SRL:
  case isd::SRA: {
    const auto shift = constant_operand(value, 1);
    if (!shift || *shift >= width) return std::nullopt;
    if (value.getOpcode() == isd::SHL) return bit >= *shift ? from(0, bit - *shift) : zero;
    if (value.getOpcode() == isd::SRL && bit + *shift >= width) return zero;
    return from(0, std::min(bit + *shift, width - 1));
  }
  case isd::FSHR: {
    const auto shift = constant_operand(value, 2);
    if (!shift) return std::nullopt;
    const unsigned at = bit + *shift % width;
    return from(at < width ? 1 : 0, at % width);
  }
  default: break;
  }
  const auto selectors =
      is_node(*value.getNode(), "PERM", dag_) ? constant_operand(value, 2) : std::nullopt;
  if (!selectors) return std::nullopt;
  const unsigned selector = *selectors >> bit / 8 * 8 & 0xff;
  if (selector >= 12) return selector == 12 ? zero : one;
  const unsigned at = selector < 8 ? selector * 8 + bit % 8 : (selector - 8) * 16 + 15;
  return from(at < 32 ? 1 : 0, at % 32);
}

}  // namespace wavejit::mends
