// GCN as an input: a plan of one unit, for the assembler.
#pragma once

#include "codegen/prepare/plan.h"

namespace wavejit {

/// Whether the first thing in it, after any comments, is an assembler's directive.
bool is_assembly(std::string_view input);

Plan plan_assembly(std::string_view input, const PlanOptions& options);

}  // namespace wavejit
