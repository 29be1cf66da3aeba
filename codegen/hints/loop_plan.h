// Decides whether several iterations of a loop can start their loads together, and how.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <string_view>

namespace llvm {
class AAResults;
class DominatorTree;
class Instruction;
class Loop;
class LoopInfo;
class SCEV;
class ScalarEvolution;
class Value;
}  // namespace llvm

namespace wavejit {

struct LoopAnalyses {
  llvm::LoopInfo& loops;
  llvm::DominatorTree& dominators;
  llvm::ScalarEvolution& evolution;
  llvm::AAResults& aliases;
};

/// An array of which each iteration loads one element and stores it again, as in `y[i] += x`.
struct InPlaceUpdate {
  llvm::Value* base = nullptr;        ///< Null if `start` is an address, and else an index into it.
  const llvm::SCEV* start = nullptr;  ///< In the first iteration.
  const llvm::SCEV* stride = nullptr;
  std::uint64_t size = 1;   ///< Of an element, in the stride's units.
  bool is_private = false;  ///< No other lane can reach it.

  bool operator==(const InPlaceUpdate&) const = default;
};

struct LoopPlan {
  /// Why the loop cannot be interleaved. If this is empty, the other fields say how it can.
  std::string_view obstacle;

  /// The loads that may go ahead of earlier iterations, with all that their addresses need.
  /// `rounds[n]` waits for `n` loads in a row. Each round is in program order.
  llvm::SmallVector<llvm::SmallVector<llvm::Instruction*>, 2> rounds;
  /// How many of those are loads that are worth hiding.
  unsigned loads = 0;

  /// How often the loop repeats, if that is cheap to compute before it starts.
  const llvm::SCEV* repeats = nullptr;
  /// Otherwise, the arithmetic that decides whether it goes on: phis first, then program order.
  llvm::SmallVector<llvm::Instruction*> control;
  /// A load may pass these stores only if a check at run time finds that no lane's can reach it.
  llvm::SmallVector<InPlaceUpdate, 1> updates;
  /// Other lanes could see in what order it writes, so a wave must keep its iterations in step.
  bool writes_shared_memory = false;

  /// Values that each iteration hands to the next, besides counters and addresses.
  unsigned accumulators = 0;
  bool accumulates_floats = false;
  bool has_run_time_stride = false;
  unsigned instructions = 0;
};

/// Changes nothing. `loop` must be innermost.
LoopPlan plan_interleaving(llvm::Loop& loop, const LoopAnalyses& analyses);

/// The bytes that one iteration loads from memory other than the stack.
std::uint64_t loaded_bytes(const llvm::Loop& loop);

}  // namespace wavejit
