#pragma once

#include "codegen/tuning/loop_plan.h"

namespace wavejit {

/// Puts a loop in front of `loop` that does `count` turns at a time: first all their loads, then
/// the rest of each turn in its original order. `loop` remains as the tail, unless `count` is known
/// to divide its turns. Returns whether it does remain. The analyses are stale afterwards.
bool interleave(llvm::Loop& loop, const LoopPlan& plan, unsigned count,
                const LoopAnalyses& analyses);

}  // namespace wavejit
