// LLVM takes `workitem.id.x & mask` to be the same in all lanes of a wave if the mask's low bits
// are zero. It does not ask whether the mask is, so with `mask = table[lane] << 6` the whole wave
// gets the first lane's value. The claim stands only for a mask that is plainly uniform.
#include "llvm_host/mends/wrap.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

namespace wavejit::mends {
namespace {

namespace id = llvm::Intrinsic;

bool is_lane_id(const llvm::Value* value) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(value);
  return call != nullptr && call->getIntrinsicID() == id::amdgcn_workitem_id_x;
}

bool is_plainly_uniform(const llvm::Value* value, unsigned depth = 0) {
  constexpr unsigned most_depth = 6;
  if (llvm::isa<llvm::Constant>(value)) return true;
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(value))
    return argument->getParent()->getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL;
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(value))
    return llvm::is_contained({id::amdgcn_workgroup_id_x, id::amdgcn_workgroup_id_y,
                               id::amdgcn_workgroup_id_z, id::amdgcn_kernarg_segment_ptr},
                              call->getIntrinsicID());
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  const bool is_pure = load != nullptr
                           ? load->hasMetadata(llvm::LLVMContext::MD_invariant_load)
                           : llvm::isa<llvm::BinaryOperator, llvm::CastInst,
                                       llvm::GetElementPtrInst, llvm::ExtractElementInst>(value);
  return is_pure && depth < most_depth &&
         llvm::all_of(
             llvm::cast<llvm::User>(value)->operand_values(),
             [&](const llvm::Value* operand) { return is_plainly_uniform(operand, depth + 1); });
}

}  // namespace

WAVEJIT_WRAP(bool, is_always_uniform, (const void*, const llvm::Value*),
             "_ZNK4llvm10GCNTTIImpl15isAlwaysUniformEPKNS_5ValueE");

bool is_always_uniform(const void* target, const llvm::Value* value) {
  if (!stock_is_always_uniform(target, value)) return false;
  const auto* masked = llvm::dyn_cast<llvm::BinaryOperator>(value);
  return masked == nullptr ||
         llvm::all_of(masked->operand_values(), [](const llvm::Value* operand) {
           return is_lane_id(operand) || is_plainly_uniform(operand);
         });
}

}  // namespace wavejit::mends
