// LLVM lowers an atomic access through a buffer fat pointer to an intrinsic that has no scope. The
// instruction then works in the nearest cache, so a loop on `load atomic` may never see another
// workgroup's store. The cache bits that a global pointer would get are noted on the access, and
// given to the intrinsic, which inherits the note.
#include "llvm_host/mends/mends.h"

#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace wavejit::mends {
namespace {

using llvm::Instruction;

constexpr llvm::StringRef note = "wavejit.cache.bits";

enum class Scope : std::uint8_t { wave, workgroup, agent, system };

Scope scope_of(const Instruction& atomic) {
  const llvm::StringRef name =
      atomic.getContext().getSyncScopeName(*llvm::getAtomicSyncScopeID(&atomic)).value_or("");
  if (name.empty() || name == "one-as") return Scope::system;
  if (name.starts_with("agent") || name.starts_with("cluster")) return Scope::agent;
  return name.starts_with("workgroup") ? Scope::workgroup : Scope::wave;
}

unsigned cache_bits(const Instruction& atomic, const llvm::TargetSubtargetInfo& gpu) {
  constexpr unsigned glc = 1;  // sc0 from gfx940 on
  constexpr unsigned dlc = 4;
  constexpr unsigned sc1 = 16;
  constexpr unsigned scope_shift = 3;
  const Scope scope = scope_of(atomic);
  if (gpu.checkFeatures("+gfx940-insts")) {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(atomic))
      return scope == Scope::system ? sc1 : 0;
    return std::array{0U, glc, sc1, glc | sc1}[static_cast<unsigned>(scope)];
  }
  const bool workgroup_shares_cache = gpu.checkFeatures("+gfx10-insts")
                                          ? gpu.checkFeatures("+cumode")
                                          : gpu.checkFeatures("-tgsplit");
  if (scope == Scope::wave || (scope == Scope::workgroup && workgroup_shares_cache)) return 0;
  if (gpu.checkFeatures("+gfx12-insts")) return static_cast<unsigned>(scope) << scope_shift;
  if (!llvm::isa<llvm::LoadInst>(atomic)) return 0;
  return scope != Scope::workgroup && gpu.checkFeatures("+gfx10-insts,-gfx11-insts") ? glc | dlc
                                                                                     : glc;
}

bool is_atomic_through_buffer(const Instruction& access) {
  if (!access.isAtomic() || llvm::isa<llvm::FenceInst>(access)) return false;
  const llvm::Value* pointer = access.getOperand(llvm::isa<llvm::StoreInst>(access) ? 1 : 0);
  return pointer->getType()->getPointerAddressSpace() == llvm::AMDGPUAS::BUFFER_FAT_POINTER;
}

}  // namespace

void note_atomic_scopes(llvm::Function& function, const llvm::TargetSubtargetInfo& gpu) {
  llvm::LLVMContext& context = function.getContext();
  for (Instruction& access : llvm::instructions(function)) {
    if (!is_atomic_through_buffer(access)) continue;
    auto* bits = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), cache_bits(access, gpu));
    access.setMetadata(note, llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(bits)));
  }
}

void apply_atomic_scopes(llvm::Function& function) {
  const unsigned kind = function.getContext().getMDKindID(note);
  for (Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    const llvm::MDNode* bits = call != nullptr ? call->getMetadata(kind) : nullptr;
    if (bits == nullptr) continue;
    llvm::Use& flags = call->getArgOperandUse(call->arg_size() - 1);
    flags.set(llvm::ConstantInt::get(
        function.getContext(),
        llvm::cast<llvm::ConstantInt>(flags)->getValue() |
            llvm::mdconst::extract<llvm::ConstantInt>(bits->getOperand(0))->getValue()));
  }
}

}  // namespace wavejit::mends
