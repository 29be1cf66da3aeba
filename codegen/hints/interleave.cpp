// The new loop is the "group": the loads of all its iterations, then iteration 0, iteration 1 and
// so on. The original loop stays as the "remainder", for the iterations that do not fill a group.
#include "codegen/hints/interleave.h"

#include "codegen/hints/lane_checks.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <deque>

namespace wavejit {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::PHINode;
using llvm::Value;

/// A value for each phi of the loop's header, in their order.
using State = llvm::SmallVector<Value*>;

Value* mapped(const llvm::ValueToValueMapTy& copies, Value* original) {
  Value* copy = copies.lookup(original);
  return copy != nullptr ? copy : original;
}

class Interleaver {
public:
  Interleaver(llvm::Loop& loop, const LoopPlan& plan, unsigned count)
      : loop_(loop), plan_(plan), count_(count), preheader_(loop.getLoopPreheader()),
        header_(loop.getHeader()), latch_(loop.getLoopLatch()), exit_(loop.getExitBlock()),
        back_branch_(llvm::cast<llvm::BranchInst>(latch_->getTerminator())),
        builder_(header_->getContext()) {
    for (PHINode& phi : header_->phis()) {
      phis_.push_back(&phi);
      first_.push_back(phi.getIncomingValueForBlock(preheader_));
    }
    builder_.SetCurrentDebugLocation(back_branch_->getDebugLoc());
  }

  /// For a loop whose length is known when it starts. With the remainder first, nothing that it
  /// needs has to stay in registers through the group. Behind the group, it would keep the base of
  /// every row alive there, beside the group's own running pointers.
  void put_remainder_first(llvm::ScalarEvolution& evolution, bool has_remainder) {
    llvm::SCEVExpander expander(evolution, "group");
    builder_.SetInsertPoint(preheader_->getTerminator());
    Value* repeats = expander.expandCodeFor(plan_.repeats, nullptr, builder_.GetInsertPoint());
    const auto number = [&](unsigned value) {
      return llvm::ConstantInt::get(repeats->getType(), value);
    };
    Value* odd_repeats =
        has_remainder ? builder_.CreateURem(repeats, number(count_)) : number(count_ - 1);
    Value* skips_remainder = builder_.CreateICmpEQ(odd_repeats, number(count_ - 1));
    if (plan_.writes_shared_memory || !plan_.updates.empty()) {
      // Lanes with different remainders would run different iterations side by side.
      Value* in_step = plan_.writes_shared_memory ? equals_first_lane(builder_, odd_repeats)
                                                  : builder_.getTrue();
      Value* may_group = for_the_wave(and_updates_keep_apart(in_step, expander));
      odd_repeats = builder_.CreateSelect(may_group, odd_repeats, repeats);
      skips_remainder = builder_.CreateLogicalAnd(may_group, skips_remainder);
    }
    Value* has_group = builder_.CreateICmpNE(odd_repeats, repeats);

    BasicBlock* between = new_block("remainder.done");
    BasicBlock* entry = new_block("group.entry");
    const State next =
        build_group(entry, join(entry, state_after(llvm::ValueToValueMapTy()), between));
    close_group(next, continues(iterations_.back()), exit_);
    for (PHINode& result : exit_->phis()) {
      result.addIncoming(mapped(iterations_.back(), result.getIncomingValueForBlock(latch_)),
                         builder_.GetInsertBlock());
      result.replaceIncomingBlockWith(latch_, between);
    }
    builder_.SetInsertPoint(between);
    builder_.CreateCondBr(has_group, entry, exit_);

    PHINode* left = PHINode::Create(repeats->getType(), 2, "left", header_->begin());
    builder_.SetInsertPoint(back_branch_);
    left->addIncoming(odd_repeats, preheader_);
    left->addIncoming(builder_.CreateSub(left, number(1)), latch_);
    back_branch_->setCondition(builder_.CreateIsNotNull(left));
    back_branch_->setSuccessor(0, header_);
    back_branch_->setSuccessor(1, between);
    back_branch_->setMetadata(llvm::LLVMContext::MD_prof, nullptr);
    leave_preheader(skips_remainder, entry, header_);
  }

  /// For any other loop: groups run for as long as a whole one lies ahead.
  void put_remainder_last(llvm::ScalarEvolution& evolution) {
    llvm::SCEVExpander expander(evolution, "group");
    builder_.SetInsertPoint(preheader_->getTerminator());
    Value* has_group = for_the_wave(and_updates_keep_apart(look_ahead(first_), expander));

    BasicBlock* entry = new_block("group.entry");
    const State next = build_group(entry, first_);
    Value* goes_on = continues(iterations_.back());
    BasicBlock* between = new_block("group.done");
    close_group(next, for_the_wave(builder_.CreateLogicalAnd(goes_on, look_ahead(next))), between);
    for (PHINode& result : exit_->phis())
      result.addIncoming(mapped(iterations_.back(), result.getIncomingValueForBlock(latch_)),
                         between);

    BasicBlock* remainder = new_block("remainder.entry");
    builder_.SetInsertPoint(between);
    builder_.CreateCondBr(goes_on, remainder, exit_);
    const State resumed = join(remainder, next, between);
    builder_.CreateBr(header_);
    for (auto [phi, value] : llvm::zip(phis_, resumed)) {
      phi->setIncomingValueForBlock(preheader_, value);
      phi->replaceIncomingBlockWith(preheader_, remainder);
    }
    leave_preheader(has_group, entry, remainder);
  }

private:
  BasicBlock* new_block(const char* name) {
    return BasicBlock::Create(header_->getContext(), name, header_->getParent(), header_);
  }

  void leave_preheader(Value* condition, BasicBlock* if_true, BasicBlock* if_false) {
    preheader_->getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(preheader_);
    builder_.CreateCondBr(condition, if_true, if_false);
  }

  /// The state in `block`, which is reached from the preheader, or from `source` with `state`.
  State join(BasicBlock* block, const State& state, BasicBlock* source) {
    builder_.SetInsertPoint(block);
    State joined;
    for (auto [start, value] : llvm::zip(first_, state)) {
      PHINode* phi = builder_.CreatePHI(start->getType(), 2);
      phi->addIncoming(start, preheader_);
      phi->addIncoming(value, source);
      joined.push_back(phi);
    }
    return joined;
  }

  /// Returns the state after the group, and leaves the builder at the group's open end.
  State build_group(BasicBlock* entry, const State& start) {
    group_ = new_block("group");
    builder_.SetInsertPoint(entry);
    builder_.CreateBr(group_);
    builder_.SetInsertPoint(group_);
    State state;
    for (Value* value : start) {
      PHINode* phi = builder_.CreatePHI(value->getType(), 2);
      phi->addIncoming(value, entry);
      state.push_back(phi);
    }
    state = copy_iterations(state);
    move_loads_to_front();
    return state;
  }

  void close_group(const State& next, Value* again, BasicBlock* after) {
    for (auto [phi, value] : llvm::zip(group_->phis(), next))
      phi.addIncoming(value, builder_.GetInsertBlock());
    builder_.CreateCondBr(again, group_, after)
        ->copyMetadata(*back_branch_, {llvm::LLVMContext::MD_loop});
  }

  /// Where other lanes could tell, a wave enters a group as one or not at all.
  Value* for_the_wave(Value* condition) {
    return plan_.writes_shared_memory ? in_all_lanes(builder_, condition) : condition;
  }

  Value* and_updates_keep_apart(Value* condition, llvm::SCEVExpander& expander) {
    for (const InPlaceUpdate& update : plan_.updates) {
      Value* stride = expander.expandCodeFor(update.stride, nullptr, builder_.GetInsertPoint());
      llvm::SmallVector<Value*> tests{moves_on(builder_, stride, update.size)};
      if (!update.is_private) {
        Value* start = expander.expandCodeFor(update.start, nullptr, builder_.GetInsertPoint());
        if (update.base == nullptr) {
          start = builder_.CreatePtrToInt(start, stride->getType());
        } else {
          tests.push_back(equals_first_lane(
              builder_, builder_.CreatePtrToInt(update.base, builder_.getInt64Ty())));
        }
        tests.push_back(equals_first_lane(builder_, stride));
        tests.push_back(lanes_keep_apart(builder_, start, stride, update.size));
      }
      // A stride may be poison in a loop that ends before it is used.
      condition = builder_.CreateAnd(condition, builder_.CreateFreeze(builder_.CreateAnd(tests)));
    }
    return condition;
  }

  /// Whether the loop goes on after the iteration whose values are `copies`.
  Value* continues(const llvm::ValueToValueMapTy& copies) {
    Value* condition = mapped(copies, back_branch_->getCondition());
    return back_branch_->getSuccessor(0) == header_ ? condition : builder_.CreateNot(condition);
  }

  void start_iteration(llvm::ValueToValueMapTy& copies, const State& state) const {
    for (auto [phi, value] : llvm::zip(phis_, state)) copies[phi] = value;
  }

  [[nodiscard]] State state_after(const llvm::ValueToValueMapTy& copies) const {
    State state;
    for (PHINode* phi : phis_)
      state.push_back(mapped(copies, phi->getIncomingValueForBlock(latch_)));
    return state;
  }

  /// Whether a whole group runs from `state` on. This replays the loop's own test, so it holds for
  /// any stride, and where the counter wraps. A test past the loop's end may be poison; the
  /// logical `and` never looks at it.
  Value* look_ahead(State state) {
    Value* runs = nullptr;
    for (unsigned iteration = 1; iteration < count_; ++iteration) {
      llvm::ValueToValueMapTy copies;
      start_iteration(copies, state);
      for (Instruction* original : plan_.control) {
        if (llvm::isa<PHINode>(original)) continue;
        Instruction* copy = builder_.Insert(original->clone());
        copy->dropUBImplyingAttrsAndMetadata();
        for (llvm::Use& operand : copy->operands()) operand.set(mapped(copies, operand));
        copies[original] = copy;
      }
      runs =
          runs == nullptr ? continues(copies) : builder_.CreateLogicalAnd(runs, continues(copies));
      state = state_after(copies);
    }
    return runs;
  }

  /// Chains copies of the body, and leaves the builder at the open end of the last.
  State copy_iterations(State state) {
    llvm::SmallVector<llvm::MDNode*> scopes;
    llvm::identifyNoAliasScopesToClone(loop_.getBlocks(), scopes);
    for (unsigned iteration = 0; iteration < count_; ++iteration) {
      llvm::ValueToValueMapTy& copies = iterations_.emplace_back();
      llvm::SmallVector<BasicBlock*> blocks;
      for (BasicBlock* block : loop_.blocks()) {
        blocks.push_back(llvm::CloneBasicBlock(block, copies, "", header_->getParent()));
        blocks.back()->moveBefore(header_);
        copies[block] = blocks.back();
      }
      for (PHINode* phi : phis_) llvm::cast<PHINode>(copies[phi])->eraseFromParent();
      start_iteration(copies, state);
      llvm::remapInstructionsInBlocks(blocks, copies);
      llvm::cloneAndAdaptNoAliasScopes(scopes, blocks, header_->getContext(), "iteration");
      state = state_after(copies);

      builder_.CreateBr(llvm::cast<BasicBlock>(copies[header_]));
      auto* end = llvm::cast<BasicBlock>(copies[latch_]);
      end->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(end);
    }
    has_own_scopes_ = !scopes.empty();
    return state;
  }

  void move_loads_to_front() {
    for (const auto& round : plan_.rounds)
      for (llvm::ValueToValueMapTy& copies : iterations_)
        for (Instruction* original : round) {
          auto* copy = llvm::cast<Instruction>(copies[original]);
          copy->moveBefore(group_->getTerminator()->getIterator());
          if (!has_own_scopes_) continue;
          // It now stands before the declarations of its iteration's scopes.
          copy->setMetadata(llvm::LLVMContext::MD_alias_scope, nullptr);
          copy->setMetadata(llvm::LLVMContext::MD_noalias, nullptr);
        }
  }

  llvm::Loop& loop_;
  const LoopPlan& plan_;
  unsigned count_;
  BasicBlock* preheader_;
  BasicBlock* header_;
  BasicBlock* latch_;
  BasicBlock* exit_;
  llvm::BranchInst* back_branch_;
  llvm::SmallVector<PHINode*> phis_;
  State first_;
  BasicBlock* group_ = nullptr;
  llvm::IRBuilder<> builder_;
  std::deque<llvm::ValueToValueMapTy> iterations_;
  bool has_own_scopes_ = false;
};

}  // namespace

bool interleave(llvm::Loop& loop, const LoopPlan& plan, unsigned count,
                const LoopAnalyses& analyses) {
  if (loop.getLoopPreheader() == nullptr)
    llvm::InsertPreheaderForLoop(&loop, &analyses.dominators, &analyses.loops, nullptr, false);
  llvm::formDedicatedExitBlocks(&loop, &analyses.dominators, &analyses.loops, nullptr, false);
  llvm::formLCSSA(loop, analyses.dominators, &analyses.loops, nullptr);
  Interleaver interleaver(loop, plan, count);
  if (plan.repeats == nullptr) {
    interleaver.put_remainder_last(analyses.evolution);
    return true;
  }
  const bool has_remainder = analyses.evolution.getSmallConstantTripMultiple(&loop) % count != 0;
  interleaver.put_remainder_first(analyses.evolution, has_remainder);
  return has_remainder;
}

}  // namespace wavejit
