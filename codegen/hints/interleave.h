#pragma once

#include "codegen/hints/loop_plan.h"

namespace wavejit {

/// Makes `loop` do `count` iterations at a time: first all their loads, then the rest of each
/// iteration in its original order. Returns whether iterations may be left over for a remainder
/// loop. The analyses are stale afterwards.
bool interleave(llvm::Loop& loop, const LoopPlan& plan, unsigned count,
                const LoopAnalyses& analyses);

}  // namespace wavejit
