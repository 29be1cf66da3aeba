// Fits library code to the kernels that run it: its modes, and the `__oclc_*` constants.
#pragma once

#include "codegen/prepare/variants.h"
#include "target/target_id.h"

namespace wavejit {

/// Whether the module has library code, or reads a control.
bool depends_on_library_modes(const llvm::Module& module);

/// What library code takes from a kernel. Kernels that differ in it need their own copies.
std::string library_modes(const llvm::Function& kernel);

void configure_library_code(const Variant& variant, const TargetId& target, bool fast_math);

/// Gives the controls their defaults, for code that belongs to no variant.
void define_unused_controls(llvm::Module& module, const TargetId& target);

}  // namespace wavejit
