#pragma once

#include "emulator/check/leeway.h"

namespace llvm {
class Function;
}

namespace wavejit::emulator {

/// Follows each operation whose result the IR leaves open to the stores that depend on it.
Leeways find_leeways(llvm::Function& kernel);

}  // namespace wavejit::emulator
