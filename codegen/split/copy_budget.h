// One budget for all that a split copies: functions, tables and debug information.
#pragma once

#include "codegen/split/partition.h"
#include "codegen/split/use_graph.h"

namespace wavejit {

/// Merges parts until their copies cost a small share of the time and bytes that the whole module
/// would. A part whose own work outweighs its copies stays alone. `inlines` says whether the
/// pipeline will inline small callees.
void merge_to_fit_budget(std::vector<Part>& parts, const UseGraph& graph, bool inlines);

}  // namespace wavejit
