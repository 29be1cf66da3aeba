//   preheader:  if (a whole group of turns will run) goto group; else goto tail
//   group:      the loads of every turn; turn 0; turn 1; ...
//               if (the loop goes on, and another whole group will run) goto group
//   after:      if (the loop goes on) goto tail; else goto exit
//   tail:       the original loop, which starts from the group's own counters and sums
#include "codegen/tuning/interleave.h"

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
    for (PHINode& phi : header_->phis()) phis_.push_back(&phi);
    builder_.SetCurrentDebugLocation(back_branch_->getDebugLoc());
  }

  bool run(llvm::ScalarEvolution& evolution) {
    const bool has_tail = plan_.repeats == nullptr || !plan_.strides.empty() ||
                          evolution.getSmallConstantTripMultiple(&loop_) % count_ != 0;
    State first;
    for (PHINode* phi : phis_) first.push_back(phi->getIncomingValueForBlock(preheader_));
    Value* repeats = nullptr;
    Value* enters = builder_.getTrue();
    if (has_tail) enters = first_group_runs(evolution, first, repeats);

    BasicBlock* group = new_block("group");
    builder_.SetInsertPoint(group);
    State at_group;
    for (PHINode* phi : phis_) at_group.push_back(builder_.CreatePHI(phi->getType(), 2));
    PHINode* repeats_left =
        repeats != nullptr ? builder_.CreatePHI(repeats->getType(), 2) : nullptr;

    const State next = copy_turns(at_group);
    move_loads_to(group);
    BasicBlock* last = builder_.GetInsertBlock();
    Value* goes_on = continues(turns_.back());
    Value* again = goes_on;
    if (repeats_left != nullptr) {
      again = builder_.CreateICmpUGE(repeats_left, constant(repeats, (2 * count_) - 1));
      repeats_left->addIncoming(repeats, preheader_);
      repeats_left->addIncoming(builder_.CreateSub(repeats_left, constant(repeats, count_)), last);
    } else if (has_tail) {
      again = builder_.CreateLogicalAnd(goes_on, look_ahead(next));
    }
    BasicBlock* after = new_block("group.after");
    builder_.CreateCondBr(again, group, after)
        ->copyMetadata(*back_branch_, {llvm::LLVMContext::MD_loop});

    BasicBlock* tail = new_block("tail");
    builder_.SetInsertPoint(after);
    builder_.CreateCondBr(has_tail ? goes_on : builder_.getFalse(), tail, exit_);
    for (PHINode& result : exit_->phis())
      result.addIncoming(mapped(turns_.back(), result.getIncomingValueForBlock(latch_)), after);

    builder_.SetInsertPoint(tail);
    for (auto [phi, start, in_group, end] : llvm::zip(phis_, first, at_group, next)) {
      llvm::cast<PHINode>(in_group)->addIncoming(start, preheader_);
      llvm::cast<PHINode>(in_group)->addIncoming(end, last);
      PHINode* resume = builder_.CreatePHI(phi->getType(), 2);
      resume->addIncoming(start, preheader_);
      resume->addIncoming(end, after);
      phi->setIncomingValueForBlock(preheader_, resume);
      phi->replaceIncomingBlockWith(preheader_, tail);
    }
    builder_.CreateBr(header_);

    preheader_->getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(preheader_);
    builder_.CreateCondBr(enters, group, tail);
    return has_tail;
  }

private:
  BasicBlock* new_block(const char* name) {
    return BasicBlock::Create(header_->getContext(), name, header_->getParent(), header_);
  }

  static Value* constant(Value* like, unsigned value) {
    return llvm::ConstantInt::get(like->getType(), value);
  }

  Value* first_group_runs(llvm::ScalarEvolution& evolution, const State& first, Value*& repeats) {
    llvm::SCEVExpander expander(evolution, "group");
    const auto expand = [&](const llvm::SCEV* expression) {
      return expander.expandCodeFor(expression, nullptr, preheader_->getTerminator());
    };
    builder_.SetInsertPoint(preheader_->getTerminator());
    if (plan_.repeats != nullptr) repeats = expand(plan_.repeats);
    Value* runs = repeats != nullptr
                      ? builder_.CreateICmpUGE(repeats, constant(repeats, count_ - 1))
                      : look_ahead(first);
    // No multiple of the stride up to 16 is zero if 16 times it is not, even where it wraps.
    for (const llvm::SCEV* stride : plan_.strides)
      runs = builder_.CreateLogicalAnd(
          runs, builder_.CreateIsNotNull(builder_.CreateShl(expand(stride), 4)));
    return runs;
  }

  /// Whether the loop goes on after the turn whose values are `copies`.
  Value* continues(const llvm::ValueToValueMapTy& copies) {
    Value* condition = mapped(copies, back_branch_->getCondition());
    return back_branch_->getSuccessor(0) == header_ ? condition : builder_.CreateNot(condition);
  }

  void start_turn(llvm::ValueToValueMapTy& copies, const State& state) const {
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
    for (unsigned turn = 1; turn < count_; ++turn) {
      llvm::ValueToValueMapTy copies;
      start_turn(copies, state);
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
  State copy_turns(State state) {
    llvm::SmallVector<llvm::MDNode*> scopes;
    llvm::identifyNoAliasScopesToClone(loop_.getBlocks(), scopes);
    for (unsigned turn = 0; turn < count_; ++turn) {
      llvm::ValueToValueMapTy& copies = turns_.emplace_back();
      llvm::SmallVector<BasicBlock*> blocks;
      for (BasicBlock* block : loop_.blocks()) {
        blocks.push_back(llvm::CloneBasicBlock(block, copies, "", header_->getParent()));
        blocks.back()->moveBefore(header_);
        copies[block] = blocks.back();
      }
      for (PHINode* phi : phis_) llvm::cast<PHINode>(copies[phi])->eraseFromParent();
      start_turn(copies, state);
      llvm::remapInstructionsInBlocks(blocks, copies);
      llvm::cloneAndAdaptNoAliasScopes(scopes, blocks, header_->getContext(), "turn");
      state = state_after(copies);

      builder_.CreateBr(llvm::cast<BasicBlock>(copies[header_]));
      auto* end = llvm::cast<BasicBlock>(copies[latch_]);
      end->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(end);
    }
    has_own_scopes_ = !scopes.empty();
    return state;
  }

  void move_loads_to(BasicBlock* group) {
    for (const auto& round : plan_.rounds)
      for (llvm::ValueToValueMapTy& copies : turns_)
        for (Instruction* original : round) {
          auto* copy = llvm::cast<Instruction>(copies[original]);
          copy->moveBefore(group->getTerminator()->getIterator());
          if (!has_own_scopes_) continue;
          // It now stands before the declarations of its turn's scopes.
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
  llvm::IRBuilder<> builder_;
  std::deque<llvm::ValueToValueMapTy> turns_;
  bool has_own_scopes_ = false;
};

}  // namespace

bool interleave(llvm::Loop& loop, const LoopPlan& plan, unsigned count,
                const LoopAnalyses& analyses) {
  if (loop.getLoopPreheader() == nullptr)
    llvm::InsertPreheaderForLoop(&loop, &analyses.dominators, &analyses.loops, nullptr, false);
  llvm::formDedicatedExitBlocks(&loop, &analyses.dominators, &analyses.loops, nullptr, false);
  llvm::formLCSSA(loop, analyses.dominators, &analyses.loops, nullptr);
  return Interleaver(loop, plan, count).run(analyses.evolution);
}

}  // namespace wavejit
