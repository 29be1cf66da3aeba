#include "emulator/lower/bounds_tests.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace wavejit::emulator {
namespace {

using llvm::SCEV;
using llvm::Value;

/// A larger loop gains too little for the time that compiling its copy takes.
constexpr std::size_t most_copied_instructions = 2000;
/// In a larger one, masks are a small part of the time.
constexpr std::size_t most_guarded_instructions = 100;

/// A call of `wavejit.bounds`.
struct Check {
  static constexpr unsigned start_operand = 8;
  static constexpr unsigned limit_operand = 9;

  llvm::CallInst* call;

  [[nodiscard]] Value* address() const { return call->getArgOperand(4); }
  [[nodiscard]] Value* size() const { return call->getArgOperand(5); }
  [[nodiscard]] Value* start() const { return call->getArgOperand(start_operand); }
  [[nodiscard]] Value* limit() const { return call->getArgOperand(limit_operand); }
};

template <class Blocks>
std::vector<Check> checks_in(Blocks blocks) {
  std::vector<Check> checks;
  for (llvm::BasicBlock* block : blocks)
    for (llvm::Instruction& instruction : *block)
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
          call && call->getCalledOperand()->getName() == "wavejit.bounds")
        checks.push_back({call});
  return checks;
}

std::vector<Check> checks_of(llvm::Function& function) {
  return checks_in(llvm::make_pointer_range(function));
}

/// Whether `size` bytes at `offset` lie within `limit`. The size is above zero.
Value* is_within(llvm::IRBuilder<>& builder, Value* offset, Value* size, Value* limit) {
  return builder.CreateICmpULT(
      offset, builder.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, limit,
                                            builder.CreateSub(size, builder.getInt64(1))));
}

struct Analyses {
  explicit Analyses(llvm::Function& function)
      : functions(function.getParent()->getTargetTriple()), library(functions),
        assumptions(function), tree(function), loops(tree),
        evolution(function, library, assumptions, tree, loops) {}

  /// Null if it cannot be told.
  const SCEV* offset_of(const Check& check) {
    const SCEV* offset = evolution.getMinusSCEV(evolution.getSCEV(check.address()),
                                                evolution.getSCEV(check.start()));
    return llvm::isa<llvm::SCEVCouldNotCompute>(offset) ? nullptr : offset;
  }

  llvm::TargetLibraryInfoImpl functions;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::DominatorTree tree;
  llvm::LoopInfo loops;
  llvm::ScalarEvolution evolution;
};

/// An access whose offset moves by a fixed step in each iteration.
struct Sweep {
  const SCEV* first;
  const SCEV* step;
  const SCEV* limit;
  Value* size;
};

/// Emits, before the loop, whether all of its checks would pass. Null if that cannot be known.
Value* test_whole_loop(Analyses& analyses, llvm::Loop& loop, llvm::ArrayRef<Check> checks) {
  llvm::ScalarEvolution& evolution = analyses.evolution;
  llvm::Instruction* before = loop.getLoopPreheader()->getTerminator();
  llvm::SCEVExpander expander(evolution, "");
  const auto is_ready = [&](const SCEV* value) {
    return !llvm::isa<llvm::SCEVCouldNotCompute>(value) &&
           evolution.isLoopInvariant(value, &loop) && expander.isSafeToExpandAt(value, before);
  };
  const SCEV* repeats = evolution.getBackedgeTakenCount(&loop);
  if (!is_ready(repeats) || evolution.getTypeSizeInBits(repeats->getType()) > 64) return nullptr;

  llvm::SmallVector<const llvm::SCEVPredicate*> no_wraps;
  std::vector<Sweep> sweeps;
  for (const Check& check : checks) {
    const SCEV* offset = analyses.offset_of(check);
    if (!offset || !llvm::isa<llvm::ConstantInt>(check.size())) return nullptr;
    Sweep sweep{offset, evolution.getZero(offset->getType()), evolution.getSCEV(check.limit()),
                check.size()};
    if (!evolution.isLoopInvariant(offset, &loop)) {
      const auto* moving = evolution.convertSCEVToAddRecWithPredicates(offset, &loop, no_wraps);
      if (!moving || moving->getLoop() != &loop || !moving->isAffine()) return nullptr;
      sweep.first = moving->getStart();
      sweep.step = moving->getStepRecurrence(evolution);
    }
    if (!is_ready(sweep.first) || !is_ready(sweep.step) || !is_ready(sweep.limit)) return nullptr;
    sweeps.push_back(sweep);
  }

  llvm::IRBuilder<> builder(before);
  const auto expand = [&](const SCEV* value) {
    return expander.expandCodeFor(value, value->getType(), before);
  };
  // With a count and steps below 2^31, an offset cannot wrap round and come back into range.
  const auto is_small = [&](Value* value) {
    return builder.CreateICmpULT(builder.CreateAdd(value, builder.getInt64(1U << 31)),
                                 builder.getInt64(1ULL << 32));
  };
  Value* count = builder.CreateZExt(expand(repeats), builder.getInt64Ty());
  Value* passes = builder.CreateICmpULT(count, builder.getInt64(1U << 31));
  for (const llvm::SCEVPredicate* no_wrap : no_wraps)
    passes = builder.CreateAnd(passes,
                               builder.CreateNot(expander.expandCodeForPredicate(no_wrap, before)));
  for (const Sweep& sweep : sweeps) {
    Value* first = expand(sweep.first);
    Value* step = expand(sweep.step);
    Value* last = builder.CreateAdd(first, builder.CreateMul(step, count));
    passes = builder.CreateAnd({passes, is_small(step),
                                is_within(builder, first, sweep.size, expand(sweep.limit)),
                                is_within(builder, last, sweep.size, expand(sweep.limit))});
  }
  // The loop may skip an access whose offset is poison.
  return builder.CreateFreeze(passes);
}

/// Leaves the loop for when the test `passes`, and a copy of it for when it does not.
void add_copy(Analyses& analyses, llvm::Loop& loop, Value* passes) {
  llvm::BasicBlock* fork = loop.getLoopPreheader();
  llvm::BasicBlock* preheader =
      llvm::SplitBlock(fork, fork->getTerminator(), &analyses.tree, &analyses.loops);
  llvm::ValueToValueMapTy copies;
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  const llvm::Loop* copy = llvm::cloneLoopWithPreheader(preheader, fork, &loop, copies, "",
                                                        &analyses.loops, &analyses.tree, blocks);
  llvm::remapInstructionsInBlocks(blocks, copies);
  llvm::ReplaceInstWithInst(fork->getTerminator(),
                            llvm::BranchInst::Create(preheader, copy->getLoopPreheader(), passes));

  llvm::SmallVector<llvm::BasicBlock*> exits;
  loop.getUniqueExitBlocks(exits);
  for (llvm::BasicBlock* exit : exits) {
    for (llvm::PHINode& phi : exit->phis()) {
      for (unsigned i = 0, count = phi.getNumIncomingValues(); i < count; ++i) {
        if (!loop.contains(phi.getIncomingBlock(i))) continue;
        Value* copied = copies.lookup(phi.getIncomingValue(i));
        phi.addIncoming(copied ? copied : phi.getIncomingValue(i),
                        llvm::cast<llvm::BasicBlock>(copies[phi.getIncomingBlock(i)]));
      }
    }
  }
  analyses.tree.recalculate(*fork->getParent());
  analyses.evolution.forgetAllLoops();
}

/// Emits, before the loop, whether `test` gives `wanted` in every iteration. Null if unknown.
Value* test_whole_guard(Analyses& analyses, llvm::Loop& loop, llvm::ICmpInst& test, bool wanted) {
  llvm::ScalarEvolution& evolution = analyses.evolution;
  if (test.isEquality() || !test.getOperand(0)->getType()->isIntegerTy()) return nullptr;
  auto predicate = wanted ? test.getPredicate() : test.getInversePredicate();
  const SCEV* index = evolution.getSCEV(test.getOperand(0));
  const SCEV* bound = evolution.getSCEV(test.getOperand(1));
  if (evolution.isLoopInvariant(index, &loop)) {
    std::swap(index, bound);
    predicate = llvm::CmpInst::getSwappedPredicate(predicate);
  }
  const auto* moving = llvm::dyn_cast<llvm::SCEVAddRecExpr>(index);
  const SCEV* repeats = evolution.getBackedgeTakenCount(&loop);
  llvm::Instruction* before = loop.getLoopPreheader()->getTerminator();
  llvm::SCEVExpander expander(evolution, "");
  const auto is_ready = [&](const SCEV* value) {
    return !llvm::isa<llvm::SCEVCouldNotCompute>(value) &&
           evolution.getTypeSizeInBits(value->getType()) <= 64 &&
           evolution.isLoopInvariant(value, &loop) && expander.isSafeToExpandAt(value, before);
  };
  if (!moving || moving->getLoop() != &loop || !moving->getStepRecurrence(evolution)->isOne() ||
      !is_ready(moving->getStart()) || !is_ready(bound) || !is_ready(repeats))
    return nullptr;

  llvm::IRBuilder<> builder(before);
  const bool is_signed = llvm::CmpInst::isSigned(predicate);
  const auto widened = [&](const SCEV* value, bool with_sign) {
    return builder.CreateIntCast(expander.expandCodeFor(value, value->getType(), before),
                                 builder.getInt128Ty(), with_sign);
  };
  const auto holds = [&](Value* wide) {
    return builder.CreateICmp(llvm::ICmpInst::getSignedPredicate(predicate), wide,
                              widened(bound, is_signed));
  };
  Value* first = widened(moving->getStart(), is_signed);
  Value* last = builder.CreateAdd(first, widened(repeats, false));
  Value* wrapped = builder.CreateIntCast(builder.CreateTrunc(last, index->getType()),
                                         last->getType(), is_signed);
  return builder.CreateFreeze(
      builder.CreateAnd({holds(first), holds(last), builder.CreateICmpEQ(wrapped, last)}));
}

/// Most kernels begin with `if (i < n)`, which fails only in the last workgroup. The others get a
/// loop without it, and so need no masked stores, which are slow on many hosts.
void drop_first_guard(Analyses& analyses, llvm::Loop& loop) {
  auto* guard = llvm::dyn_cast<llvm::BranchInst>(loop.getHeader()->getTerminator());
  if (!guard || !guard->isConditional() || loop.isLoopExiting(loop.getHeader())) return;
  auto* test = llvm::dyn_cast<llvm::ICmpInst>(guard->getCondition());
  const bool enters = guard->getSuccessor(0)->getSinglePredecessor() != nullptr;
  Value* holds = test ? test_whole_guard(analyses, loop, *test, enters) : nullptr;
  if (!holds) return;
  add_copy(analyses, loop, holds);
  guard->setCondition(llvm::ConstantInt::getBool(guard->getContext(), enters));
}

/// Returns how many instructions it copied.
std::size_t hoist_from(Analyses& analyses, llvm::Loop& loop, std::size_t most) {
  std::size_t size = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) size += block->size();
  const std::vector<Check> checks = checks_in(loop.blocks());
  if (size > most || !loop.isLoopSimplifyForm() || !loop.isLCSSAForm(analyses.tree)) return 0;
  if (!checks.empty()) {
    Value* passes = test_whole_loop(analyses, loop, checks);
    if (!passes) return 0;
    add_copy(analyses, loop, passes);
    for (const Check& check : checks) check.call->eraseFromParent();
  }
  if (size <= most_guarded_instructions) drop_first_guard(analyses, loop);
  return size;
}

}  // namespace

void drop_proven_checks(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const std::vector<Check> checks = checks_of(function);
    if (checks.empty()) continue;
    Analyses analyses(function);
    for (const Check& check : checks) {
      const auto* size = llvm::dyn_cast<llvm::ConstantInt>(check.size());
      const auto* limit = llvm::dyn_cast<llvm::ConstantInt>(check.limit());
      if (!size || !limit || size->getValue().ugt(limit->getValue())) continue;
      const SCEV* offset = analyses.offset_of(check);
      if (offset &&
          analyses.evolution.getUnsignedRangeMax(offset).ule(limit->getValue() - size->getValue()))
        check.call->eraseFromParent();
    }
  }
}

void hoist_checks(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    Analyses analyses(function);
    std::size_t budget = most_copied_instructions;
    for (llvm::Loop* loop : analyses.loops.getLoopsInPreorder())
      if (loop->isInnermost()) budget -= hoist_from(analyses, *loop, budget);
  }
}

void guard_checks(llvm::Module& module) {
  llvm::IRBuilder<> builder(module.getContext());
  llvm::MDNode* likely = llvm::MDBuilder(module.getContext()).createLikelyBranchWeights();
  for (llvm::Function& function : module) {
    // Splitting a long block from its end moves each instruction only once.
    const std::vector<Check> checks = checks_of(function);
    for (const Check& check : llvm::reverse(checks)) {
      if (check.limit() == builder.getInt64(0)) continue;
      builder.SetInsertPoint(check.call);
      Value* offset = builder.CreatePtrDiff(builder.getInt8Ty(), check.address(), check.start());
      Value* passes = is_within(builder, offset, check.size(), check.limit());
      if (!llvm::isa<llvm::Constant>(check.size()))
        passes = builder.CreateOr(passes, builder.CreateIsNull(check.size()));
      check.call->moveBefore(
          llvm::SplitBlockAndInsertIfElse(passes, check.call->getIterator(), false, likely)
              ->getIterator());
      for (const unsigned unread : {Check::start_operand, Check::limit_operand})
        check.call->setArgOperand(
            unread, llvm::PoisonValue::get(check.call->getArgOperand(unread)->getType()));
    }
  }
}

}  // namespace wavejit::emulator
