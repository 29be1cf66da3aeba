#pragma once

#include <memory>

namespace llvm {
class TargetMachine;
}  // namespace llvm

namespace wavejit::emulator {

/// For the processor that this runs on. The first call sets up LLVM's native target.
std::unique_ptr<llvm::TargetMachine> make_host_machine();

}  // namespace wavejit::emulator
