#pragma once

namespace llvm {
class IntrinsicInst;
}  // namespace llvm

namespace wavejit::mends {

/// For the wrap of the intrinsics' folds, which is in medians.cpp.
bool permutes_half_waves(const llvm::IntrinsicInst& call);

}  // namespace wavejit::mends
