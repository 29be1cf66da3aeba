// The first stage: from a frontend's module to units that can be compiled apart.
#pragma once

#include "codegen/prepare/plan.h"

namespace wavejit {

/// Parses, checks, targets, links libraries and splits. Thread-safe; needs a large stack.
Plan make_plan(std::string_view input, const PlanOptions& options,
               const DeviceLibraries& libraries);

}  // namespace wavejit
