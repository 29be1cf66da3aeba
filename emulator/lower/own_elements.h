#pragma once

#include "emulator/lower/traffic.h"

#include <optional>

namespace wavejit::emulator {

/// The launches in which each lane of the kernel keeps to its own elements of global memory, so
/// that its work-items may run one after another. Nothing if that cannot be shown. It looks at no
/// callee.
std::optional<LoopForm> prove_own_elements(const Lowering& lowering, const Traffic& traffic,
                                           llvm::Function& kernel);

}  // namespace wavejit::emulator
