// An acquire invalidates the vector caches, and the scalar cache is not coherent with them. LLVM
// reads through it wherever this thread has not written, so a value that another workgroup has
// published can come back stale. A load loses that leave if an acquire can come before it.
#include "llvm_host/mends/mends.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MemoryModelRelaxationAnnotations.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace wavejit::mends {
namespace {

using llvm::Instruction;

llvm::AtomicOrdering ordering_of(const Instruction& instruction) {
  if (const auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction)) {
    const llvm::MMRAMetadata tags(instruction);
    constexpr llvm::StringRef spaces = "amdgpu-synchronize-as";
    const bool orders_global = !tags.hasTagWithPrefix(spaces) || tags.hasTag(spaces, "global");
    return orders_global ? fence->getOrdering() : llvm::AtomicOrdering::NotAtomic;
  }
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) return load->getOrdering();
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
    return store->getOrdering();
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
    return update->getOrdering();
  if (const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
    return swap->getMergedOrdering();
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  const bool may_synchronise = call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call) &&
                               !call->isInlineAsm() && !call->hasFnAttr(llvm::Attribute::NoSync) &&
                               !call->doesNotAccessMemory();
  return may_synchronise ? llvm::AtomicOrdering::AcquireRelease : llvm::AtomicOrdering::NotAtomic;
}

bool stays_in_workgroup(const Instruction& atomic) {
  const auto scope = llvm::getAtomicSyncScopeID(&atomic);
  const llvm::StringRef name =
      scope ? atomic.getContext().getSyncScopeName(*scope).value_or("") : "";
  return name.starts_with("workgroup") || name.starts_with("wavefront") ||
         name.starts_with("singlethread");
}

/// The instructions that can run after, or with `Backward` before, one of those that were added.
template <bool Backward>
class Reach {
public:
  void add(const Instruction& from) {
    const auto [entry, is_new] = starts_.try_emplace(from.getParent(), &from);
    if (!is_new && precedes(from, *entry->second)) entry->second = &from;
    for (llvm::SmallVector<const llvm::BasicBlock*> left{from.getParent()}; !left.empty();)
      for (const llvm::BasicBlock* next : llvm::children<Graph>(left.pop_back_val()))
        if (blocks_.insert(next).second) left.push_back(next);
  }
  [[nodiscard]] bool contains(const Instruction& instruction) const {
    const Instruction* start = starts_.lookup(instruction.getParent());
    return blocks_.contains(instruction.getParent()) ||
           (start != nullptr && precedes(*start, instruction));
  }

private:
  using Graph =
      std::conditional_t<Backward, llvm::Inverse<const llvm::BasicBlock*>, const llvm::BasicBlock*>;

  static bool precedes(const Instruction& a, const Instruction& b) {
    return Backward ? b.comesBefore(&a) : a.comesBefore(&b);
  }

  llvm::DenseMap<const llvm::BasicBlock*, const Instruction*> starts_;
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> blocks_;
};

bool may_write(const Instruction& write, const llvm::LoadInst& load) {
  namespace space = llvm::AMDGPUAS;
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&write);
  if (call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call)) return true;
  const llvm::Value* read = llvm::getUnderlyingObject(load.getPointerOperand());
  const auto may_reach = [&](const llvm::Value* pointer) {
    if (!pointer->getType()->isPtrOrPtrVectorTy() ||
        llvm::is_contained({space::LOCAL_ADDRESS, space::PRIVATE_ADDRESS},
                           pointer->getType()->getPointerAddressSpace()))
      return false;
    const llvm::Value* written = llvm::getUnderlyingObject(pointer);
    return written == read || !llvm::isIdentifiedObject(written) || !llvm::isIdentifiedObject(read);
  };
  return llvm::any_of(call != nullptr ? call->args() : write.operands(), may_reach);
}

}  // namespace

void forbid_stale_scalar_loads(llvm::Function& function) {
  const unsigned unwritten = function.getContext().getMDKindID("amdgpu.noclobber");
  llvm::SmallVector<llvm::LoadInst*> loads;
  Reach<false> after_any;
  Reach<false> after_wide;
  Reach<true> before_release;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
        load != nullptr && load->hasMetadata(unwritten))
      loads.push_back(load);
    const llvm::AtomicOrdering ordering = ordering_of(instruction);
    if (llvm::isReleaseOrStronger(ordering)) before_release.add(instruction);
    if (!llvm::isAcquireOrStronger(ordering)) continue;
    after_any.add(instruction);
    if (!stays_in_workgroup(instruction)) after_wide.add(instruction);
  }
  llvm::erase_if(loads, [&](const llvm::LoadInst* load) { return !after_any.contains(*load); });
  if (loads.empty()) return;

  // Within a workgroup the writer runs this kernel, so its write and its release are here.
  llvm::SmallVector<const Instruction*> published;
  for (const Instruction& instruction : llvm::instructions(function))
    if (instruction.mayWriteToMemory() && !llvm::isa<llvm::LoadInst>(instruction) &&
        before_release.contains(instruction))
      published.push_back(&instruction);
  for (llvm::LoadInst* load : loads)
    if (after_wide.contains(*load) ||
        llvm::any_of(published, [&](const Instruction* write) { return may_write(*write, *load); }))
      load->setMetadata(unwritten, nullptr);
}

}  // namespace wavejit::mends
