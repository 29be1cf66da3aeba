#pragma once

#include "emulator/run/host.h"
#include "emulator/run/lifetime.h"

namespace wavejit::emulator {

/// A module whose launches run the IR, put memory back, run the machine code, and compare. The
/// machine code's results stay. `optimised` takes the IR from after the optimiser.
std::unique_ptr<EmulatedModule> load_verified(Host& host, const Program& program, bool optimised,
                                              const Log& log);

}  // namespace wavejit::emulator
