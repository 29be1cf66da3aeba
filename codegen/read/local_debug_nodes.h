#pragma once

#include <llvm/IR/Module.h>

namespace wavejit {

/// Newer LLVMs list a function's own types and static variables with it. LLVM 22 wants the
/// variables with the unit, and finds the types by their uses.
void move_local_debug_nodes(llvm::Module& module);

}  // namespace wavejit
