#pragma once

#include "emulator/run/host.h"
#include "emulator/run/lifetime.h"

namespace wavejit::emulator::isa {

/// A module whose kernels run as machine code. Throws `DeviceError` for a GPU whose instructions
/// are not known here.
std::unique_ptr<EmulatedModule> load_machine_code(Host& host, const CodeObject& code);

}  // namespace wavejit::emulator::isa
