// Has the runtime look at the kernel's accesses. With all checks on, it sees every one. By default
// each gets a call of `wavejit.bounds`, which bounds_tests.h later puts behind an inline test.
#pragma once

#include "emulator/lower/lowering.h"

namespace wavejit::emulator {

/// `pointer` is the kernel's, and `address` the host's.
void check_access(Lowering& lowering, std::uint32_t kind, llvm::Value* pointer,
                  llvm::Value* address, llvm::Value* size, llvm::Value* stored = nullptr);

/// Tells the runtime of each private variable that an access of unknown origin may reach. It comes
/// after `host_allocas` is filled, and before any access is lowered.
void declare_exposed_variables(Lowering& lowering);

}  // namespace wavejit::emulator
