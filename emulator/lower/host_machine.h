#pragma once

#include <memory>

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace wavejit::emulator {

/// For the processor that this runs on. The first call sets up LLVM's native target.
std::unique_ptr<llvm::TargetMachine> make_host_machine();

/// Turns off those of the host's folds that are wrong, for this module's functions.
void avoid_host_folds(const llvm::Module& module, const llvm::TargetMachine& machine);

/// To run after the last optimisation, which would undo it.
void widen_shuffled_flags(llvm::Function& function);

bool suits_quickest_back_end(const llvm::Module& module);

}  // namespace wavejit::emulator
