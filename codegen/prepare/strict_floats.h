#pragma once

namespace llvm {
class Module;
}  // namespace llvm

namespace wavejit {

/// The back end lacks most constrained operations, such as a rounding to `bfloat`. A kernel cannot
/// see float exceptions, so each becomes the plain operation where that surely rounds alike.
void relax_strict_floats(llvm::Module& module);

}  // namespace wavejit
