// Tests that a wave runs before it does several iterations of a loop at a time. Each is about the
// lanes that are active.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace wavejit {

/// The same in every lane.
llvm::Value* in_all_lanes(llvm::IRBuilder<>& builder, llvm::Value* condition);

/// For an integer.
llvm::Value* equals_first_lane(llvm::IRBuilder<>& builder, llvm::Value* value);

/// Whether 16 steps of `stride` each clear an element of `size`, without wrapping round.
llvm::Value* moves_on(llvm::IRBuilder<>& builder, llvm::Value* stride, std::uint64_t size);

/// Whether no lane comes, within 16 steps, to an element that another lane had in an earlier step.
/// It needs `moves_on`, and a stride that is the same in every lane.
llvm::Value* lanes_keep_apart(llvm::IRBuilder<>& builder, llvm::Value* start, llvm::Value* stride,
                              std::uint64_t size);

}  // namespace wavejit
