#include "codegen/hints/lane_checks.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace wavejit {
namespace {

using llvm::Value;
using Builder = llvm::IRBuilder<>;
namespace intrinsic = llvm::Intrinsic;

Value* ballot(Builder& builder, Value* condition) {
  return builder.CreateIntrinsic(builder.getInt64Ty(), intrinsic::amdgcn_ballot, {condition});
}

/// The value in that lane, or with none in the first.
Value* read_lane(Builder& builder, Value* value, Value* lane = nullptr) {
  llvm::Type* word = builder.getIntNTy(llvm::alignTo(value->getType()->getIntegerBitWidth(), 32));
  Value* wide = builder.CreateZExt(value, word);
  return builder.CreateTrunc(
      lane == nullptr ? builder.CreateIntrinsic(word, intrinsic::amdgcn_readfirstlane, {wide})
                      : builder.CreateIntrinsic(word, intrinsic::amdgcn_readlane, {wide, lane}),
      value->getType());
}

Value* magnitude(Builder& builder, Value* value) {
  return builder.CreateBinaryIntrinsic(intrinsic::abs, value, builder.getFalse());
}

Value* has_spare_bits(Builder& builder, Value* value, unsigned bits) {
  return builder.CreateIsNull(
      builder.CreateLShr(value, value->getType()->getIntegerBitWidth() - bits));
}

/// Each lane has a row of its own: the rows are evenly spaced, and longer than 16 steps.
Value* have_own_rows(Builder& builder, Value* offset, Value* step) {
  Value* active = ballot(builder, builder.getTrue());
  Value* others = builder.CreateAnd(active, builder.CreateSub(active, builder.getInt64(1)));
  Value* second = builder.CreateBinaryIntrinsic(
      intrinsic::cttz, builder.CreateSelect(builder.CreateIsNull(others), active, others),
      builder.getTrue());
  llvm::Type* word = builder.getInt32Ty();
  Value* pitch = read_lane(builder, offset, builder.CreateTrunc(second, word));
  Value* rank = builder.CreateIntrinsic(word, intrinsic::amdgcn_mbcnt_lo,
                                        {builder.CreateTrunc(active, word), builder.getInt32(0)});
  rank = builder.CreateIntrinsic(word, intrinsic::amdgcn_mbcnt_hi,
                                 {builder.CreateTrunc(builder.CreateLShr(active, 32), word), rank});
  Value* expected = builder.CreateMul(pitch, builder.CreateZExtOrTrunc(rank, pitch->getType()));
  return builder.CreateAnd({in_all_lanes(builder, builder.CreateICmpEQ(offset, expected)),
                            builder.CreateICmpUGE(pitch, builder.CreateShl(step, 4)),
                            has_spare_bits(builder, pitch, 7)});
}

}  // namespace

Value* in_all_lanes(Builder& builder, Value* condition) {
  return builder.CreateIsNull(ballot(builder, builder.CreateNot(condition)));
}

Value* equals_first_lane(Builder& builder, Value* value) {
  return builder.CreateICmpEQ(value, read_lane(builder, value));
}

Value* moves_on(Builder& builder, Value* stride, std::uint64_t size) {
  Value* step = magnitude(builder, stride);
  return builder.CreateAnd(
      builder.CreateICmpUGE(step, llvm::ConstantInt::get(step->getType(), size)),
      has_spare_bits(builder, step, 5));
}

Value* lanes_keep_apart(Builder& builder, Value* start, Value* stride, std::uint64_t size) {
  Value* offset = builder.CreateSub(start, read_lane(builder, start));
  Value* step = magnitude(builder, stride);
  // As in a grid-stride loop: the whole wave lies within one step.
  Value* last = builder.CreateSub(step, llvm::ConstantInt::get(step->getType(), size));
  Value* side_by_side = in_all_lanes(builder, builder.CreateICmpULE(offset, last));
  if (!llvm::isa<llvm::Constant>(stride)) return side_by_side;
  return builder.CreateOr(side_by_side, have_own_rows(builder, offset, step));
}

}  // namespace wavejit
