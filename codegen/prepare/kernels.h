#pragma once

#include "codegen/prepare/plan.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

/// Checks each kernel's name and block size, and makes it one that a runtime can look up.
std::vector<PlannedKernel> export_kernels(llvm::Module& module);

/// Removes the kernels that `names` leaves out, unless it names something that the module lacks.
void drop_other_kernels(llvm::Module& module, const std::vector<std::string>& names,
                        std::vector<PlannedKernel>& kernels);

}  // namespace wavejit
