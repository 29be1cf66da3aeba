#pragma once

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

/// Turns the math intrinsics that the back end cannot lower into calls to `__ocml_*`.
void lower_math_intrinsics(llvm::Module& module);

}  // namespace wavejit
