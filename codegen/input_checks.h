// Valid IR that LLVM would turn into nonsense, or abort on.
#pragma once

#include "codegen/plan.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

/// Throws a `CompileError` that names the first fault in a function or global.
void check_input(const llvm::Module& module);

/// Checks each kernel's name and block size, and makes it one that a runtime can look up.
std::vector<PlannedKernel> export_kernels(llvm::Module& module);

}  // namespace wavejit
