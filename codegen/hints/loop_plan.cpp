#include "codegen/hints/loop_plan.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/AMDGPUAddrSpace.h>

namespace wavejit {
namespace {

using llvm::dyn_cast;
using llvm::Instruction;
using llvm::isa;
using InstructionSet = llvm::SmallPtrSet<Instruction*, 32>;

/// Bounds the alias queries, of which there is one for each pair of a load and a write.
constexpr unsigned most_instructions = 2000;

/// A plain load, or an intrinsic that is one, such as a buffer load.
bool is_plain_load(const Instruction& instruction) {
  if (const auto* load = dyn_cast<llvm::LoadInst>(&instruction)) return load->isSimple();
  return isa<llvm::IntrinsicInst>(instruction) && instruction.mayReadFromMemory() &&
         !instruction.mayHaveSideEffects() && instruction.getType()->isSized();
}

/// Stack slots mostly end up in registers, so their loads have no latency to hide.
bool is_slow_load(const Instruction& instruction) {
  const auto* load = dyn_cast<llvm::LoadInst>(&instruction);
  return is_plain_load(instruction) &&
         (load == nullptr || load->getPointerAddressSpace() != llvm::AMDGPUAS::PRIVATE_ADDRESS);
}

bool is_private(const llvm::Value& address) {
  return llvm::getUnderlyingObject(&address)->getType()->getPointerAddressSpace() ==
         llvm::AMDGPUAS::PRIVATE_ADDRESS;
}

bool writes_shared_memory(const Instruction& instruction) {
  if (const auto* store = dyn_cast<llvm::StoreInst>(&instruction))
    return !is_private(*store->getPointerOperand());
  const auto* intrinsic = dyn_cast<llvm::IntrinsicInst>(&instruction);
  return instruction.mayWriteToMemory() &&
         (intrinsic == nullptr || !intrinsic->isAssumeLikeIntrinsic());
}

std::string_view obstacle_in(const Instruction& instruction) {
  if (const auto* call = dyn_cast<llvm::CallBase>(&instruction)) {
    if (call->isConvergent()) return "it has a convergent operation";
    if (call->cannotDuplicate()) return "it has a call that may not be copied";
  }
  if (instruction.isVolatile()) return "it has a volatile access";
  if (!llvm::isGuaranteedToTransferExecutionToSuccessor(&instruction))
    return "it has a call that may not return";
  if (isa<llvm::IndirectBrInst, llvm::CallBrInst>(instruction) ||
      instruction.getType()->isTokenTy())
    return "its control flow is not simple";
  return {};
}

/// A division by a stride that is known only at run time costs more than it would save.
bool is_cheap(const llvm::SCEV* expression) {
  return !llvm::SCEVExprContains(expression, [](const llvm::SCEV* part) {
    const auto* division = dyn_cast<llvm::SCEVUDivExpr>(part);
    return division != nullptr && !isa<llvm::SCEVConstant>(division->getRHS());
  });
}

class Planner {
public:
  Planner(llvm::Loop& loop, const LoopAnalyses& analyses)
      : loop_(loop), analyses_(analyses), evolution_(analyses.evolution),
        aliases_(analyses.aliases) {
    aliases_.enableCrossIterationMode();
  }

  LoopPlan run() && {
    plan_.obstacle = survey();
    if (plan_.obstacle.empty()) plan_.obstacle = plan_control();
    if (plan_.obstacle.empty()) plan_.obstacle = plan_loads();
    return std::move(plan_);
  }

private:
  std::string_view survey() {
    llvm::LoopBlocksRPO blocks(&loop_);
    blocks.perform(&analyses_.loops);
    llvm::BasicBlock* latch = loop_.getLoopLatch();
    for (llvm::BasicBlock* block : blocks) {
      const bool in_every_iteration =
          latch != nullptr && analyses_.dominators.dominates(block, latch);
      for (Instruction& instruction : *block) {
        if (const auto obstacle = obstacle_in(instruction); !obstacle.empty()) return obstacle;
        ++plan_.instructions;
        if (in_every_iteration) every_iteration_.push_back(&instruction);
        if (instruction.mayWriteToMemory()) writes_.push_back(&instruction);
        plan_.writes_shared_memory |= writes_shared_memory(instruction);
        plan_.has_run_time_stride = plan_.has_run_time_stride || has_run_time_stride(instruction);
        has_own_scopes_ |= isa<llvm::NoAliasScopeDeclInst>(instruction);
      }
    }
    if (loaded_bytes(loop_) == 0) return "it has no load to wait for";
    if (plan_.instructions > most_instructions) return "its body is too large";
    if (latch == nullptr || loop_.getExitingBlock() != latch ||
        !isa<llvm::BranchInst>(latch->getTerminator()))
      return "it can be left in the middle of an iteration";
    if (llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(blocks, analyses_.loops))
      return "its control flow is not simple";
    return {};
  }

  [[nodiscard]] bool has_run_time_stride(Instruction& access) const {
    llvm::Value* address = llvm::getLoadStorePointerOperand(&access);
    return address != nullptr &&
           llvm::SCEVExprContains(evolution_.getSCEV(address), [&](const llvm::SCEV* part) {
             const auto* series = dyn_cast<llvm::SCEVAddRecExpr>(part);
             return series != nullptr && series->getLoop() == &loop_ &&
                    !isa<llvm::SCEVConstant>(series->getOperand(1));
           });
  }

  [[nodiscard]] bool is_header_phi(const Instruction& instruction) const {
    return isa<llvm::PHINode>(instruction) && instruction.getParent() == loop_.getHeader();
  }

  /// The operands that the loop itself computes.
  [[nodiscard]] llvm::SmallVector<Instruction*, 4> inputs_of(Instruction& instruction) const {
    llvm::SmallVector<Instruction*, 4> inputs;
    for (llvm::Value* operand : instruction.operands())
      if (auto* input = dyn_cast<Instruction>(operand); input != nullptr && loop_.contains(input))
        inputs.push_back(input);
    return inputs;
  }

  [[nodiscard]] InstructionSet with_inputs(llvm::SmallVector<Instruction*> pending) const {
    InstructionSet found;
    while (!pending.empty()) {
      Instruction* next = pending.pop_back_val();
      if (found.insert(next).second) pending.append(inputs_of(*next));
    }
    return found;
  }

  /// Finds the harmless arithmetic whose value in a later iteration can be computed now.
  void find_foreseeable() {
    for (Instruction* instruction : every_iteration_)
      if (is_header_phi(*instruction) ||
          (!instruction->mayReadOrWriteMemory() && llvm::isSafeToSpeculativelyExecute(instruction)))
        foreseeable_.insert(instruction);
    llvm::SmallVector<Instruction*> unknown;
    for (llvm::BasicBlock* block : loop_.blocks())
      for (Instruction& instruction : *block)
        if (!foreseeable_.contains(&instruction)) unknown.push_back(&instruction);
    while (!unknown.empty())
      for (llvm::User* user : unknown.pop_back_val()->users())
        if (auto* instruction = llvm::cast<Instruction>(user); foreseeable_.erase(instruction))
          unknown.push_back(instruction);
  }

  std::string_view plan_control() {
    find_foreseeable();
    for (llvm::PHINode& phi : loop_.getHeader()->phis()) {
      plan_.accumulates_floats |= phi.getType()->isFPOrFPVectorTy();
      if (!foreseeable_.contains(&phi)) ++plan_.accumulators;
    }
    const llvm::SCEV* repeats = evolution_.getBackedgeTakenCount(&loop_);
    if (!isa<llvm::SCEVCouldNotCompute>(repeats) && is_cheap(repeats) &&
        repeats->getType()->getScalarSizeInBits() >= 8) {
      plan_.repeats = repeats;
      return {};
    }
    const InstructionSet control = with_inputs(inputs_of(*loop_.getLoopLatch()->getTerminator()));
    if (!llvm::all_of(control, [&](Instruction* part) { return foreseeable_.contains(part); }))
      return "an unknown stride or bound: when it ends depends on what it loads";
    for (Instruction* instruction : every_iteration_)
      if (control.contains(instruction)) plan_.control.push_back(instruction);
    return {};
  }

  /// Sets the start and the stride, if `value` moves by equal steps that are cheap to compute.
  bool follow_series(llvm::Value* value, InPlaceUpdate& update) const {
    if (!evolution_.isSCEVable(value->getType())) return false;
    const auto* series = dyn_cast<llvm::SCEVAddRecExpr>(evolution_.getSCEV(value));
    if (series == nullptr || series->getLoop() != &loop_ || !series->isAffine()) return false;
    update.start = series->getStart();
    update.stride = series->getStepRecurrence(evolution_);
    const unsigned bits = update.stride->getType()->getScalarSizeInBits();
    return is_cheap(series) && bits >= 8 && bits <= 64;
  }

  /// If `write` stores to the element that `reader` has just read, and that element moves on.
  std::optional<InPlaceUpdate> as_update(Instruction& reader, Instruction& write) const {
    auto* load = dyn_cast<llvm::LoadInst>(&reader);
    auto* store = dyn_cast<llvm::StoreInst>(&write);
    if (load == nullptr || store == nullptr || !store->isSimple() ||
        load->getPointerOperand() != store->getPointerOperand() ||
        !analyses_.dominators.dominates(load, store))
      return std::nullopt;
    const llvm::DataLayout& layout = load->getDataLayout();
    llvm::Value* address = load->getPointerOperand();
    if (layout.isNonIntegralPointerType(address->getType())) return std::nullopt;
    InPlaceUpdate update{
        .size = std::max<std::uint64_t>(layout.getTypeStoreSize(load->getType()),
                                        layout.getTypeStoreSize(store->getAccessType())),
        .is_private = is_private(*address)};
    if (follow_series(address, update)) return update;

    auto* element = dyn_cast<llvm::GetElementPtrInst>(address);
    if (element == nullptr || element->getNumIndices() != 1 ||
        !element->hasNoUnsignedSignedWrap() ||
        !loop_.isLoopInvariant(element->getPointerOperand()) ||
        layout.getTypeAllocSize(element->getSourceElementType()) < update.size)
      return std::nullopt;
    llvm::Value* index = element->getOperand(1);
    if (isa<llvm::SExtInst, llvm::ZExtInst>(index))
      index = llvm::cast<Instruction>(index)->getOperand(0);
    update.base = element->getPointerOperand();
    update.size = 1;
    return follow_series(index, update) ? std::optional(update) : std::nullopt;
  }

  /// In any iteration of any lane. So it asks about whole objects, and about each on its own: two
  /// pointers that differ in every lane may still meet across lanes.
  bool may_write_to(Instruction& write, const llvm::Value* address, llvm::AAMDNodes tags) {
    // A scope that is declared in the loop says nothing about two different iterations.
    if (has_own_scopes_) tags.Scope = tags.NoAlias = nullptr;
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(address, objects, nullptr, /*MaxLookup=*/0);
    return llvm::any_of(objects, [&](const llvm::Value* object) {
      return llvm::isModSet(
          aliases_.getModRefInfo(&write, llvm::MemoryLocation::getBeforeOrAfter(object, tags)));
    });
  }

  bool may_write_to(Instruction& write, Instruction& reader) {
    if (auto* load = dyn_cast<llvm::LoadInst>(&reader))
      return may_write_to(write, load->getPointerOperand(), load->getAAMetadata());
    if (!llvm::cast<llvm::CallBase>(reader).onlyAccessesArgMemory()) return true;
    return llvm::any_of(reader.operands(), [&](llvm::Value* operand) {
      if (!operand->getType()->isPtrOrPtrVectorTy() || isa<llvm::Function>(operand)) return false;
      return operand->getType()->isVectorTy() || may_write_to(write, operand, llvm::AAMDNodes());
    });
  }

  bool may_pass_writes(Instruction& load) {
    llvm::SmallVector<InPlaceUpdate, 1> updates;
    for (Instruction* write : writes_) {
      if (!may_write_to(*write, load)) continue;
      const auto update = as_update(load, *write);
      if (!update) return false;
      updates.push_back(*update);
    }
    for (const InPlaceUpdate& update : updates)
      if (!llvm::is_contained(plan_.updates, update)) plan_.updates.push_back(update);
    return true;
  }

  std::string_view plan_loads() {
    std::string_view obstacle = "its loads are conditional";
    llvm::DenseMap<Instruction*, unsigned> round_of;
    llvm::SmallVector<Instruction*> loads;
    bool aliased = false;
    for (Instruction* instruction : every_iteration_) {
      if (foreseeable_.contains(instruction)) {
        round_of[instruction] = 0;
        continue;
      }
      const bool is_load = is_plain_load(*instruction);
      if (isa<llvm::PHINode, llvm::AllocaInst>(instruction) || instruction->isTerminator() ||
          (!is_load && instruction->mayReadOrWriteMemory()))
        continue;
      const auto inputs = inputs_of(*instruction);
      if (!llvm::all_of(inputs, [&](Instruction* input) { return round_of.contains(input); })) {
        if (is_load) obstacle = "an unknown stride: its addresses depend on earlier iterations";
        continue;
      }
      if (is_load && !may_pass_writes(*instruction)) {
        aliased = true;
        continue;
      }
      unsigned round = 0;
      for (Instruction* input : inputs)
        round = std::max(round, round_of[input] + (is_plain_load(*input) ? 1 : 0));
      round_of[instruction] = round;
      if (is_slow_load(*instruction)) loads.push_back(instruction);
    }
    if (loads.empty())
      return aliased ? "possible aliasing: it may write to what a later iteration loads" : obstacle;

    plan_.loads = loads.size();
    const InstructionSet needed = with_inputs(loads);
    for (Instruction* instruction : every_iteration_) {
      if (!needed.contains(instruction) || is_header_phi(*instruction)) continue;
      const unsigned round = round_of[instruction];
      if (plan_.rounds.size() <= round) plan_.rounds.resize(round + 1);
      plan_.rounds[round].push_back(instruction);
    }
    return {};
  }

  llvm::Loop& loop_;
  const LoopAnalyses& analyses_;
  llvm::ScalarEvolution& evolution_;
  llvm::BatchAAResults aliases_;
  llvm::SmallVector<Instruction*> every_iteration_;  // in program order
  llvm::SmallVector<Instruction*> writes_;
  InstructionSet foreseeable_;
  bool has_own_scopes_ = false;
  LoopPlan plan_;
};

}  // namespace

LoopPlan plan_interleaving(llvm::Loop& loop, const LoopAnalyses& analyses) {
  return Planner(loop, analyses).run();
}

std::uint64_t loaded_bytes(const llvm::Loop& loop) {
  std::uint64_t bytes = 0;
  for (const llvm::BasicBlock* block : loop.blocks())
    for (const Instruction& instruction : *block)
      if (is_slow_load(instruction))
        bytes += block->getDataLayout().getTypeStoreSize(instruction.getType()).getKnownMinValue();
  return bytes;
}

}  // namespace wavejit
