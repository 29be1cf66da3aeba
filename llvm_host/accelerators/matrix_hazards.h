#pragma once

namespace llvm {
class MachineInstr;
}  // namespace llvm

namespace wavejit {

/// True only if no matrix or dot product lies near enough before `user` to make it wait.
/// The mend `matrix_waits` holds the wrap that asks this.
bool follows_no_product(void* recognizer, const llvm::MachineInstr& user);

}  // namespace wavejit
