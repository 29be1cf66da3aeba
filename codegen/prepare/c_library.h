#pragma once

#include "llvm_host/diagnostics.h"

#include <llvm/IR/Module.h>

namespace wavejit {

/// Defines the functions of the C library that a kernel calls and the module lacks: its math,
/// `malloc`, `free`, `abort` and `__assert_fail`. They call the device libraries.
void link_c_library(llvm::Module& module, Context& context);

}  // namespace wavejit
