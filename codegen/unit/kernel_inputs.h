#pragma once

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

/// Corrects what LLVM has worked out about the inputs that each kernel needs of its launch. Comes
/// last before code generation.
void settle_kernel_inputs(llvm::Module& module);

}  // namespace wavejit
