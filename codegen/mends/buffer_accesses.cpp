// The back end has buffer loads and stores for some types only, and O3 makes others, such as
// `<3 x half>` where a fourth element is unused. This moves the same bytes in pieces that it has.
#include "codegen/mends/mends.h"

#include "target/intrinsic_features.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/Module.h>

namespace wavejit::mends {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Value;

constexpr unsigned most_bytes = 128;

bool is_plain_access(const llvm::Function& function) {
  constexpr std::array accesses{
      id::amdgcn_raw_buffer_load,        id::amdgcn_raw_buffer_store,
      id::amdgcn_raw_ptr_buffer_load,    id::amdgcn_raw_ptr_buffer_store,
      id::amdgcn_struct_buffer_load,     id::amdgcn_struct_buffer_store,
      id::amdgcn_struct_ptr_buffer_load, id::amdgcn_struct_ptr_buffer_store};
  return llvm::is_contained(accesses, function.getIntrinsicID());
}

/// The largest access of at most `bytes`.
llvm::Type* piece_type(llvm::IRBuilder<>& builder, unsigned bytes) {
  if (bytes < 8) return builder.getIntNTy(8 * llvm::bit_floor(bytes));
  return llvm::FixedVectorType::get(builder.getInt32Ty(), std::min(bytes / 4, 4U));
}

void split_access(llvm::CallInst& call, unsigned bytes) {
  llvm::IRBuilder<> builder(&call);
  const bool stores = call.getType()->isVoidTy();
  const unsigned offset_operand = call.arg_size() - 3;  // then the scalar offset and the flags
  llvm::Type* whole_type = builder.getIntNTy(8 * bytes);
  Value* whole = stores ? builder.CreateBitCast(call.getArgOperand(0), whole_type) : nullptr;
  for (unsigned done = 0; done < bytes;) {
    llvm::Type* type = piece_type(builder, bytes - done);
    const unsigned bits = type->getPrimitiveSizeInBits();
    llvm::SmallVector<Value*> operands(call.args());
    operands[offset_operand] = builder.CreateAdd(operands[offset_operand], builder.getInt32(done));
    if (stores) {
      Value* rest = builder.CreateLShr(whole, 8ULL * done);
      operands[0] = builder.CreateBitCast(builder.CreateTrunc(rest, builder.getIntNTy(bits)), type);
    }
    Value* piece = builder.CreateIntrinsic(call.getIntrinsicID(), {type}, operands);
    if (!stores) {
      piece = builder.CreateZExt(builder.CreateBitCast(piece, builder.getIntNTy(bits)), whole_type);
      whole = done == 0 ? piece : builder.CreateOr(whole, builder.CreateShl(piece, 8ULL * done));
    }
    done += bits / 8;
  }
  if (!stores) call.replaceAllUsesWith(builder.CreateBitCast(whole, call.getType()));
  call.eraseFromParent();
}

}  // namespace

void split_odd_buffer_accesses(const Unit& unit) {
  for (llvm::Function& access : unit.module) {
    if (!is_plain_access(access) || !lacks_type(access)) continue;
    const llvm::Type* result = access.getReturnType();
    const llvm::Type* data = result->isVoidTy() ? access.getArg(0)->getType() : result;
    const std::uint64_t bits = data->getPrimitiveSizeInBits().getKnownMinValue();
    if (bits == 0 || bits % 8 != 0 || bits / 8 > most_bytes) continue;
    for (llvm::User* call : llvm::make_early_inc_range(access.users()))
      split_access(*llvm::cast<llvm::CallInst>(call), bits / 8);
  }
}

}  // namespace wavejit::mends
