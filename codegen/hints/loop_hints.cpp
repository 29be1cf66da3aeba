// Two passes stand on either side of LLVM's vectoriser. The first hints each innermost loop that
// would gain. The second interleaves the hinted loops that LLVM passed over: those with a run-time
// stride, a floating-point sum, a gather, or an array that is updated in place.
#include "codegen/hints/loop_hints.h"

#include "codegen/hints/interleave.h"
#include "codegen/ir/attributes.h"
#include "codegen/ir/queries.h"
#include "support/text.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <bit>
#include <memory>

namespace wavejit {
namespace {

constexpr const char* llvm_hint = "llvm.loop.interleave.count";
constexpr const char* llvm_width = "llvm.loop.vectorize.width";
/// Holds a loop's index among its function's, from the first pass to the second. LLVM copies it to
/// each loop that it makes from this one.
constexpr const char* loop_tag = "wavejit.loop";

/// Without an explicit count, a group of iterations stays within these. Past them a loop has enough
/// work or loads of its own to hide their latency, and copies would only cost compile time.
constexpr unsigned most_group_instructions = 256;
constexpr unsigned most_group_loads = 32;

struct HintedLoop {
  std::string place;
  std::string outcome;
  unsigned count = 0;
  std::uint64_t loaded_bytes = 0;
  bool left_to_llvm = false;
};

struct Hinting {
  unsigned count;
  bool obey;
  LoopHintReport& report;
  std::vector<HintedLoop> loops;  // of the function that is between the two passes

  void note_change(const llvm::Function& function, unsigned used) {
    report.changed = true;
    unsigned& largest = report.counts[function.getName().str()];
    largest = std::max(largest, used);
  }
};

LoopAnalyses analyses_of(llvm::Function& function, llvm::FunctionAnalysisManager& manager) {
  return {.loops = manager.getResult<llvm::LoopAnalysis>(function),
          .dominators = manager.getResult<llvm::DominatorTreeAnalysis>(function),
          .evolution = manager.getResult<llvm::ScalarEvolutionAnalysis>(function),
          .aliases = manager.getResult<llvm::AAManager>(function)};
}

bool has_frontend_hint(const llvm::Loop& loop) {
  const llvm::MDNode* properties = loop.getLoopID();
  if (properties == nullptr) return false;
  return llvm::any_of(properties->operands(), [](const llvm::MDOperand& operand) {
    const auto* property = llvm::dyn_cast_or_null<llvm::MDTuple>(operand.get());
    if (property == nullptr || property->getNumOperands() == 0) return false;
    const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(property->getOperand(0).get());
    llvm::StringRef name = text != nullptr ? text->getString() : "";
    return name.consume_front("llvm.loop.") &&
           (name.starts_with("interleave.") || name.starts_with("vectorize.") ||
            name.starts_with("unroll") || name == "isvectorized" || name == "disable_nonforced");
  });
}

void remove_marks(llvm::Loop& loop) {
  llvm::MDNode* rest = llvm::makePostTransformationMetadata(
      loop.getHeader()->getContext(), loop.getLoopID(), {loop_tag, llvm_hint, llvm_width}, {});
  loop.setLoopID(rest->getNumOperands() > 1 ? rest : nullptr);
}

std::string place_of(const llvm::Loop& loop, std::size_t index) {
  std::string place =
      formatted("{}, loop {}", in_quotes(loop.getHeader()->getParent()->getName()), index + 1);
  if (const llvm::DebugLoc start = loop.getStartLoc(); start && start.getLine() != 0)
    place += formatted(" ({}:{})", start->getFilename().str(), start.getLine());
  return place;
}

std::string refusal(std::string_view reason) { return formatted("not interleaved: {}", reason); }

/// LLVM would reorder a fast-math sum, give each iteration its own copy of every accumulator, leave
/// a gather's index loads between its waits, no longer unroll a loop of fixed length, and take no
/// notice of what other lanes store.
bool suits_llvm(const llvm::Loop& loop, const LoopPlan& plan, unsigned count,
                llvm::ScalarEvolution& evolution) {
  return plan.repeats != nullptr && !plan.writes_shared_memory && !plan.has_run_time_stride &&
         !plan.accumulates_floats && plan.accumulators <= 1 && plan.rounds.size() == 1 &&
         loop.getNumBlocks() == 1 && std::has_single_bit(count) &&
         evolution.getSmallConstantTripCount(&loop) == 0;
}

/// In a function that was not inlined, a flat pointer is most often to a local of its caller.
bool may_read_far_memory(const llvm::Loop& loop) {
  if (is_kernel(*loop.getHeader()->getParent())) return true;
  return llvm::any_of(loop.blocks(), [](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, [](const llvm::Instruction& instruction) {
      const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      return load != nullptr && load->getPointerAddressSpace() != llvm::AMDGPUAS::FLAT_ADDRESS &&
             load->getPointerAddressSpace() != llvm::AMDGPUAS::PRIVATE_ADDRESS;
    });
  });
}

/// The iterations that the vectoriser packed into each instruction of this loop.
unsigned vector_width(const llvm::Loop& loop) {
  unsigned width = 1;
  for (const llvm::Instruction& instruction : *loop.getHeader())
    if (const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(instruction.getType()))
      width = std::max(width, type->getNumElements());
  return width;
}

class HintPass : public llvm::PassInfoMixin<HintPass> {
public:
  explicit HintPass(std::shared_ptr<Hinting> hinting) : hinting_(std::move(hinting)) {}

  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& manager) {
    hinting_->loops.clear();
    for (llvm::Loop* loop : manager.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
      HintedLoop hinted{.place = place_of(*loop, hinting_->loops.size())};
      hinted.outcome = refusal(hint(*loop, hinted, manager));
      hinting_->loops.push_back(std::move(hinted));
    }
    return llvm::PreservedAnalyses::all();
  }

private:
  /// Returns why the loop is not interleaved, unless the second pass finds that it is.
  std::string_view hint(llvm::Loop& loop, HintedLoop& hinted,
                        llvm::FunctionAnalysisManager& manager) const {
    llvm::Function& function = *loop.getHeader()->getParent();
    if (!loop.isInnermost()) return "it holds another loop";
    if (has_frontend_hint(loop)) return "the frontend's own hint wins";
    auto count = static_cast<unsigned>(std::min<std::uint64_t>(
        16, function.getFnAttributeAsParsedInteger(attributes::interleave, hinting_->count)));
    if (count < 2) return "hints are off";
    const bool obey = hinting_->obey || function.hasFnAttribute(attributes::interleave);
    if (!obey && function.hasOptSize()) return "the frontend asked for small code";

    const LoopAnalyses analyses = analyses_of(function, manager);
    const LoopPlan plan = plan_interleaving(loop, analyses);
    if (!plan.obstacle.empty()) return plan.obstacle;
    if (!obey) {
      if (!may_read_far_memory(loop))
        return "it is in a callee, and its pointers may be to the stack";
      count = std::min(count, std::bit_floor(most_group_loads / plan.loads));
      if (count < 2) return "one iteration has enough loads in flight";
      count = std::min(count, std::bit_floor(most_group_instructions / plan.instructions));
      if (count < 2) return "one iteration has enough work to hide its loads";
    }
    count = static_cast<unsigned>(std::min<std::uint64_t>(
        count, function.getFnAttributeAsParsedInteger(attributes::interleave_bound, count)));
    if (count < 2) return "any count would cost scratch or occupancy";

    hinted.count = count;
    hinted.loaded_bytes = loaded_bytes(loop);
    hinted.left_to_llvm = suits_llvm(loop, plan, count, analyses.evolution);
    if (hinted.left_to_llvm) llvm::addStringMetadataToLoop(&loop, llvm_hint, count);
    if (plan.has_run_time_stride) {
      // The vectoriser would add a version for a stride of 1, which a GPU loop hardly ever has.
      llvm::addStringMetadataToLoop(&loop, llvm_width, 1);
      llvm::addStringMetadataToLoop(&loop, llvm_hint, 1);
    }
    if (hinted.left_to_llvm || plan.has_run_time_stride) hinting_->note_change(function, count);
    llvm::addStringMetadataToLoop(&loop, loop_tag, hinting_->loops.size());
    return "LLVM unrolled it completely";
  }

  std::shared_ptr<Hinting> hinting_;
};

class InterleavePass : public llvm::PassInfoMixin<InterleavePass> {
public:
  explicit InterleavePass(std::shared_ptr<Hinting> hinting) : hinting_(std::move(hinting)) {}

  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& manager) {
    bool changed = false;
    if (llvm::any_of(hinting_->loops, [](const HintedLoop& loop) { return loop.count != 0; }))
      while (interleave_next(function, manager)) {
        changed = true;
        manager.invalidate(function, llvm::PreservedAnalyses::none());
      }
    for (const HintedLoop& loop : hinting_->loops)
      hinting_->report.remarks.push_back(formatted("{}: {}", loop.place, loop.outcome));
    if (!changed) return llvm::PreservedAnalyses::all();

    llvm::FunctionPassManager clean_up;
    clean_up.addPass(llvm::SimplifyCFGPass());
    clean_up.addPass(llvm::EarlyCSEPass());
    clean_up.addPass(llvm::InstCombinePass());
    clean_up.run(function, manager);
    return llvm::PreservedAnalyses::none();
  }

private:
  /// Settles tagged loops until one is changed. Returns false when none is left.
  bool interleave_next(llvm::Function& function, llvm::FunctionAnalysisManager& manager) {
    const LoopAnalyses analyses = analyses_of(function, manager);
    for (llvm::Loop* loop : analyses.loops.getLoopsInPreorder()) {
      const auto index = llvm::getOptionalIntLoopAttribute(loop, loop_tag);
      if (!index || static_cast<std::size_t>(*index) >= hinting_->loops.size()) continue;
      remove_marks(*loop);
      HintedLoop& hinted = hinting_->loops[static_cast<std::size_t>(*index)];
      if (hinted.count != 0 && loop->isInnermost() && settle(*loop, hinted, analyses)) return true;
    }
    return false;
  }

  bool settle(llvm::Loop& loop, HintedLoop& hinted, const LoopAnalyses& analyses) {
    const bool vectorised = llvm::getBooleanLoopAttribute(&loop, "llvm.loop.isvectorized");
    const auto iterations =
        static_cast<unsigned>(std::max<std::uint64_t>(1, loaded_bytes(loop) / hinted.loaded_bytes));
    if (vectorised && hinted.left_to_llvm) {
      if (iterations > 1 &&
          !hinted.outcome.starts_with("interleaved"))  // not again for its remainder
        hinted.outcome = formatted("interleaved by {}", std::min(iterations, hinted.count));
      return false;
    }
    // What LLVM made of the loop by itself: one that does several iterations at a time, and its
    // tail.
    if (iterations == 1 && (vectorised || has_frontend_hint(loop))) return false;

    // As for LLVM's hint, the count is one of copies, each of which may be a vector.
    const unsigned copies = std::max(1U, iterations / (vectorised ? vector_width(loop) : 1));
    unsigned count = hinted.count / copies;
    if (const unsigned most = analyses.evolution.getSmallConstantMaxTripCount(&loop); most != 0)
      count = std::min(count, most);
    if (count < 2) {
      hinted.outcome = refusal(formatted("LLVM already does {} iterations at a time", iterations));
      return false;
    }
    const LoopPlan plan = plan_interleaving(loop, analyses);
    if (!plan.obstacle.empty()) {
      hinted.outcome = refusal(plan.obstacle);
      return false;
    }
    const bool has_remainder = interleave(loop, plan, count, analyses);
    hinted.outcome = formatted("interleaved by {}, in the original order, with {} remainder",
                               count * copies, has_remainder ? "a" : "no");
    hinting_->note_change(*loop.getHeader()->getParent(), hinted.count);
    return true;
  }

  std::shared_ptr<Hinting> hinting_;
};

}  // namespace

void add_loop_hints(llvm::PassBuilder& builder, unsigned count, LoopHintReport& report, bool obey) {
  const auto hinting =
      std::make_shared<Hinting>(Hinting{.count = count, .obey = obey, .report = report});
  // After inlining, so that a loop takes its kernel's count and is judged with its real pointers.
  builder.registerVectorizerStartEPCallback(
      [hinting](llvm::FunctionPassManager& passes, llvm::OptimizationLevel level) {
        if (level != llvm::OptimizationLevel::O0) passes.addPass(HintPass(hinting));
      });
  // After the SLP vectoriser, which would pair up the copies' multiplies and so unfuse them.
  builder.registerVectorizerEndEPCallback(
      [hinting](llvm::FunctionPassManager& passes, llvm::OptimizationLevel level) {
        if (level != llvm::OptimizationLevel::O0) passes.addPass(InterleavePass(hinting));
      });
}

}  // namespace wavejit
