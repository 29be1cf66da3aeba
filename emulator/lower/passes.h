// Runs LLVM's own passes. Their headers are slow to compile, so one file holds them.
#pragma once

#include <string_view>

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace wavejit::emulator {

/// `pipeline` is in the syntax of `opt -passes`. `machine` may be null.
void run_passes(llvm::Module& module, llvm::TargetMachine* machine, std::string_view pipeline);
/// After the optimiser, which can make such vectors.
void split_odd_vectors(llvm::Module& module);

/// Rewrites buffer fat pointers as calls of the buffer intrinsics, as the AMDGPU back end does.
void lower_fat_pointers(llvm::Module& module, std::string_view processor);

/// Replaces flat pointers whose address space is plain to see.
void infer_address_spaces(llvm::Module& module);

/// Passes the variadic arguments of device functions in memory, as the AMDGPU back end does.
void lower_variadics(llvm::Module& module);

}  // namespace wavejit::emulator
