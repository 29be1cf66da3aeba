#pragma once

#include "codegen/prepare/plan.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

/// Writes each kernel's options into its IR, so that its unit's key covers them, and notes in
/// `kernels` what its launches must keep to. The module has its target and its libraries.
/// Throws an `OptionError` for an unknown kernel, or an option that the kernel cannot take.
void apply_kernel_options(llvm::Module& module, const TargetId& target,
                          const KernelOptionsByName& options, std::vector<PlannedKernel>& kernels);

/// Applies what holds for all the code that a kernel runs: its floating-point rules, hints,
/// scheduling and wave size, and the device libraries' controls.
void apply_code_options(llvm::Module& module, const TargetId& target, const PlanOptions& options,
                        std::vector<std::string>& warnings);

}  // namespace wavejit
