// Lanes run one after another, each up to its next site. This adds the sites that make that look
// like lockstep, and numbers all sites so that taking the lowest first reconverges a wave.
#include "emulator/lower/own_elements.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace wavejit::emulator {
namespace {

using llvm::BasicBlock;
using llvm::Function;
using llvm::Instruction;
using FunctionSet = llvm::SmallPtrSet<const Function*, 16>;

bool is_meet(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call && call->getCalledOperand()->getName() == meet_name;
}

/// The functions that hold an instruction of some kind, or may call one that does.
class Reaching {
public:
  Reaching(const llvm::Module& module, llvm::function_ref<bool(const Instruction&)> is_wanted) {
    for (const Function& function : module)
      if (llvm::any_of(llvm::instructions(function), is_wanted)) add(function);
    for (bool grown = !functions_.empty(); grown;) {
      grown = false;
      for (const Function& function : module) {
        if (contains(function) ||
            llvm::none_of(llvm::instructions(function), [&](auto& at) { return is_called(at); }))
          continue;
        add(function);
        grown = true;
      }
    }
  }

  [[nodiscard]] bool contains(const Function& function) const {
    return functions_.contains(&function);
  }
  /// Whether this is a call that may go to one of them.
  [[nodiscard]] bool is_called(const Instruction& instruction) const {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (!call) return false;
    return call->getCalledFunction() ? contains(*call->getCalledFunction()) : by_pointer_;
  }

private:
  void add(const Function& function) {
    functions_.insert(&function);
    by_pointer_ |= function.hasAddressTaken();
  }

  FunctionSet functions_;
  bool by_pointer_ = false;
};

/// Puts a site between any two accesses whose order matters.
class Lockstep {
public:
  Lockstep(Lowering& lowering, const Traffic& traffic, const Reaching& callees, Function& function)
      : lowering_(lowering), traffic_(traffic), callees_(callees), tree_(function), loops_(tree_) {
    for (const BasicBlock& block : function)
      for (const Instruction& instruction : block)
        within_[&block] |= callees.is_called(instruction) ? Access::all : traffic.of(instruction);
    for (BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) separate(*block);
  }

private:
  /// What some lane may have yet to do when another enters `block`. A site on only one of the ways
  /// here holds back no lane that takes another, so only those in dominating blocks count.
  unsigned pending_before(const BasicBlock& block) const {
    const llvm::DomTreeNode* dominator = tree_.getNode(&block)->getIDom();
    if (!dominator) return is_kernel(*block.getParent()) ? 0 : Access::all;
    unsigned pending = after_.lookup(dominator->getBlock());
    llvm::SmallPtrSet<const BasicBlock*, 16> seen{dominator->getBlock()};
    llvm::SmallVector<const BasicBlock*> ways(llvm::predecessors(&block));
    while (!ways.empty() && pending != Access::all) {
      const BasicBlock* way = ways.pop_back_val();
      if (!seen.insert(way).second) continue;
      pending |= within_.lookup(way);
      llvm::append_range(ways, llvm::predecessors(way));
    }
    // Other lanes may still be in a loop that this one has left.
    for (const llvm::Loop* loop = loops_.getLoopFor(dominator->getBlock());
         loop && !loop->contains(&block); loop = loop->getParentLoop())
      for (const BasicBlock* member : loop->blocks()) pending |= within_.lookup(member);
    return pending;
  }

  void separate(BasicBlock& block) {
    unsigned pending = pending_before(block);
    for (Instruction& instruction : block) {
      if (is_meet(instruction)) pending = 0;
      if (callees_.is_called(instruction)) pending = Access::all;
      const unsigned kind = traffic_.of(instruction);
      if (Access::conflict(pending, kind)) {
        lowering_.at(&instruction);
        lowering_.meet({WaveOp::converge});
        pending = 0;
      }
      pending |= kind;
    }
    after_[&block] = pending;
  }

  Lowering& lowering_;
  const Traffic& traffic_;
  const Reaching& callees_;
  llvm::DominatorTree tree_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const BasicBlock*, unsigned> within_;
  llvm::DenseMap<const BasicBlock*, unsigned> after_;
};

/// Copies each kernel that would need sites for global memory alone, and not in every launch.
void add_loop_forms(Lowering& lowering, const Traffic& traffic, const Reaching& talking) {
  const Reaching meeting(lowering.module, is_meet);
  for (Kernel& kernel : lowering.kernels) {
    Function& function = *kernel.function;
    if (meeting.contains(function) ||
        llvm::any_of(llvm::instructions(function), [&](auto& at) { return talking.is_called(at); }))
      continue;
    auto form = prove_own_elements(lowering, traffic, function);
    if (!form || form->written.empty()) continue;
    kernel.plan->loop = std::move(*form);
    llvm::ValueToValueMapTy copies;
    kernel.loop_form = llvm::CloneFunction(&function, copies);
    for (const Instruction& original : llvm::instructions(function))
      if (const auto size = lowering.lds_sizes.find(&original); size != lowering.lds_sizes.end())
        lowering.lds_sizes.try_emplace(copies[&original], std::uint64_t{size->second});
  }
}

void keep_in_lockstep(Lowering& lowering, Traffic::Memory memory) {
  const Traffic traffic(lowering, memory);
  const Reaching talking(lowering.module,
                         [&](const Instruction& at) { return traffic.of(at) != 0; });
  // A loop form comes after `talking` was made, and so gets no site.
  if (memory == Traffic::Memory::global) add_loop_forms(lowering, traffic, talking);
  for (Function& function : lowering.module)
    if (talking.contains(function)) Lockstep(lowering, traffic, talking, function);
}

bool stands_by_a_site(const Lowering& lowering, const Instruction& fence) {
  for (const bool forward : {false, true}) {
    const Instruction* at = &fence;
    while ((at = forward ? at->getNextNode() : at->getPrevNode())) {
      if (is_meet(*at)) return true;
      const auto* call = llvm::dyn_cast<llvm::CallInst>(at);
      if (call && llvm::is_contained(context_names, call->getCalledOperand()->getName())) continue;
      if (at->mayReadOrWriteMemory() && !lowering.is_trusted(*at) &&
          !llvm::isa<llvm::FenceInst>(at))
        break;
    }
  }
  return false;
}

/// A fence covers the whole wave's accesses. A loop that watches memory must let others run.
void add_fence_and_poll_sites(Lowering& lowering, Function& function) {
  const llvm::DominatorTree tree(function);
  const llvm::LoopInfo loops(tree);
  for (Instruction& instruction : llvm::instructions(function)) {
    const bool watches =
        (instruction.isAtomic() || instruction.isVolatile()) && !instruction.use_empty() &&
        !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(instruction.getOperand(0)));
    lowering.at(&instruction);
    if (watches && (loops.getLoopFor(instruction.getParent()) || !is_kernel(function)))
      lowering.meet({WaveOp::poll});
    else if (llvm::isa<llvm::FenceInst>(instruction) && !stands_by_a_site(lowering, instruction))
      lowering.meet({WaveOp::converge});
  }
}

/// No lane may start a loop's next iteration while another still waits within this one.
void add_latch_sites(Lowering& lowering, Function& function, const Reaching& meeting) {
  llvm::DominatorTree tree(function);
  llvm::LoopInfo loops(tree);
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    const auto has_site = [&](const BasicBlock* block) {
      return llvm::any_of(*block, [&](auto& at) { return is_meet(at) || meeting.is_called(at); });
    };
    if (llvm::none_of(loop->blocks(), has_site)) continue;
    llvm::SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    llvm::DomTreeUpdater* const no_tree = nullptr;
    lowering.at(llvm::SplitBlockPredecessors(loop->getHeader(), latches, ".latch", no_tree)
                    ->getTerminator());
    lowering.meet({WaveOp::converge});
  }
}

/// The blocks from which a lane can still come to a good end.
llvm::SmallPtrSet<const BasicBlock*, 32>
hopeful_blocks(const Lowering& lowering, const Function& function, llvm::ArrayRef<Site> sites) {
  llvm::SmallVector<const BasicBlock*> ways;
  llvm::SmallPtrSet<const BasicBlock*, 32> faulting;
  const Function* fault = lowering.module.getFunction(fault_name);
  for (const BasicBlock& block : function) {
    for (const Instruction& at : block) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&at);
      if (call && call->getCalledOperand() == fault) {
        faulting.insert(&block);
        break;
      }
      if (llvm::isa<llvm::ReturnInst>(at) ||
          (is_meet(at) && sites[immediate(*call, 1)].op == WaveOp::end)) {
        ways.push_back(&block);
        break;
      }
    }
  }
  llvm::SmallPtrSet<const BasicBlock*, 32> hopeful;
  while (!ways.empty()) {
    const BasicBlock* way = ways.pop_back_val();
    if (!faulting.contains(way) && hopeful.insert(way).second)
      llvm::append_range(ways, llvm::predecessors(way));
  }
  return hopeful;
}

/// The blocks in an order that follows every edge but the back edges, with no gaps in any loop.
/// Those that can only end in a fault go first, so that a failed assertion is not mistaken for a
/// lane that missed the next barrier.
std::vector<BasicBlock*> blocks_in_order(const Lowering& lowering, Function& function,
                                         llvm::ArrayRef<Site> sites) {
  const auto hopeful = hopeful_blocks(lowering, function, sites);
  const llvm::DominatorTree tree(function);
  const llvm::LoopInfo loops(tree);
  llvm::DenseMap<const BasicBlock*, unsigned> rank;
  std::vector<std::pair<std::vector<unsigned>, BasicBlock*>> keyed;
  for (BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    rank[block] = keyed.size();
    std::vector<unsigned> key{rank[block]};
    for (const llvm::Loop* loop = loops.getLoopFor(block); loop; loop = loop->getParentLoop())
      key.insert(key.begin(), rank[loop->getHeader()]);
    key.insert(key.begin(), hopeful.contains(block));
    keyed.emplace_back(std::move(key), block);
  }
  llvm::sort(keyed);
  const auto blocks = llvm::make_second_range(keyed);
  return {blocks.begin(), blocks.end()};
}

/// A call gets a number too: a lane inside it stands at that number, then at its site.
void number_sites(Lowering& lowering, const Reaching& meeting) {
  llvm::IRBuilder<>& builder = lowering.builder;
  const std::vector<Site> unordered = std::exchange(lowering.plan.sites, {});
  for (Function& function : lowering.module) {
    if (!meeting.contains(function)) continue;
    for (BasicBlock* block : blocks_in_order(lowering, function, unordered)) {
      for (Instruction& instruction : llvm::make_early_inc_range(*block)) {
        if (!is_meet(instruction) && !meeting.is_called(instruction)) continue;
        llvm::Value* number = builder.getInt32(lowering.plan.sites.size());
        auto& call = llvm::cast<llvm::CallInst>(instruction);
        if (is_meet(call)) {
          lowering.plan.sites.push_back(unordered[immediate(call, 1)]);
          call.setArgOperand(1, number);
          continue;
        }
        lowering.plan.sites.emplace_back();
        lowering.at(&call);
        lowering.call("enter", builder.getVoidTy(), {lowering.group(), number});
        builder.SetInsertPoint(call.getNextNode());
        lowering.call("leave", builder.getVoidTy(), {lowering.group()});
      }
    }
  }
}

/// Has each function that may call itself check that its lane has stack left.
FunctionSet guard_recursion(Lowering& lowering) {
  FunctionSet guarded;
  llvm::CallGraph graph(lowering.module);
  for (auto component = llvm::scc_begin(&graph); !component.isAtEnd(); ++component)
    for (const llvm::CallGraphNode* node : *component)
      if (const Function* function = node->getFunction();
          function && !function->empty() && (component.hasCycle() || function->hasAddressTaken()))
        guarded.insert(function);
  llvm::IRBuilder<>& builder = lowering.builder;
  for (Function& function : lowering.module) {
    if (!guarded.contains(&function)) continue;
    function.addFnAttr("disable-tail-calls", "true");  // or endless recursion would be a hang
    lowering.at(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    lowering.check_stack(builder.getInt64(0));
  }
  return guarded;
}

}  // namespace

void order_sites(Lowering& lowering) {
  llvm::Module& module = lowering.module;
  for (Function& function : module)
    if (!function.empty()) add_fence_and_poll_sites(lowering, function);
  keep_in_lockstep(lowering, Traffic::Memory::lds);
  keep_in_lockstep(lowering, Traffic::Memory::global);

  const Reaching meeting(module, is_meet);
  for (Function& function : module)
    if (meeting.contains(function)) add_latch_sites(lowering, function, meeting);
  number_sites(lowering, meeting);

  const Reaching polling(module, [&](const Instruction& at) {
    return is_meet(at) &&
           lowering.plan.sites[immediate(llvm::cast<llvm::CallInst>(at), 1)].op == WaveOp::poll;
  });
  const FunctionSet recursive = guard_recursion(lowering);
  const Reaching growing(module, [&](const Instruction& at) {
    const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(&at);
    return recursive.contains(at.getFunction()) || (slot && !slot->isStaticAlloca());
  });
  for (const Kernel& kernel : lowering.kernels) {
    kernel.plan->fibers = meeting.contains(*kernel.function);
    kernel.plan->polls = polling.contains(*kernel.function);
    kernel.plan->unbounded_stack = growing.contains(*kernel.function);
  }
}

}  // namespace wavejit::emulator
