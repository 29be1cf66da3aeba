#pragma once

#include "codegen/prepare/plan.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

/// Cuts the module into units, or with `split` off makes it one. The module is used up.
std::vector<Unit> make_units(llvm::Module& module, const PlanOptions& options);

}  // namespace wavejit
