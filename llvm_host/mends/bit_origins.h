#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/CodeGen/SelectionDAG.h>

namespace wavejit::mends {

/// Follows bits back through the operations that only move them. Two bits with one origin are
/// equal.
class BitOrigins {
public:
  /// A bit of a value. With no value, `bit` is the constant 0 or 1.
  struct Origin {
    llvm::SDValue value;
    unsigned bit;

    bool operator==(const Origin&) const = default;
  };

  explicit BitOrigins(const llvm::SelectionDAG& dag) : dag_(dag) {}

  Origin of(llvm::SDValue value, unsigned bit, unsigned depth = 0);
  /// Whether `count` bits of the two, from `a_first` and `b_first` on, are known to be equal.
  bool equal(llvm::SDValue a, unsigned a_first, llvm::SDValue b, unsigned b_first, unsigned count);

private:
  std::optional<Origin> follow(llvm::SDValue value, unsigned bit, unsigned depth);

  const llvm::SelectionDAG& dag_;
  llvm::DenseMap<std::pair<llvm::SDValue, unsigned>, Origin> known_;
};

}  // namespace wavejit::mends
