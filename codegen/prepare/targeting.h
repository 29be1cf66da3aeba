#pragma once

#include "codegen/prepare/plan.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace wavejit {

/// The GPU to compile for: the caller's, else the module's, with the module's xnack and sramecc
/// settings where the caller gave none.
TargetId choose_target(const llvm::Module& module, const PlanOptions& options);

/// Gives every function the target's processor and checked features, and the module its code object
/// version. A function that was made for another GPU is marked, unless told to retarget.
void apply_target(llvm::Module& module, const TargetId& target, const PlanOptions& options);

/// Throws `CompileError` if a kernel can reach a marked function. The others become stubs.
void settle_foreign_functions(llvm::Module& module);
/// Before that: whether the target cannot serve the function.
bool is_foreign(const llvm::Function& function);

void set_wave_size(llvm::Function& function, unsigned lanes);
/// Whether the function's own list turns the feature on.
bool has_feature(const llvm::Function& function, std::string_view name);

/// The wave size that a function's features name, if they do.
std::optional<unsigned> stated_wave_size(const llvm::Function& function);

/// Gives each function that names no wave size that of the kernels which call it.
void spread_wave_sizes(llvm::Module& module, const TargetId& target);

}  // namespace wavejit
