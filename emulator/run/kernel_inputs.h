// What a GPU's runtime and its packet processor would give a kernel.
#pragma once

#include "emulator/run/launch.h"
#include "emulator/run/printer.h"
#include "target/hidden_arguments.h"

namespace wavejit::emulator {

/// An `hsa_kernel_dispatch_packet_t`.
void fill_dispatch_packet(std::span<std::byte, 64> packet, const Launch& launch,
                          const void* arguments);

void fill_hidden_arguments(std::span<std::byte, hidden_argument_bytes> hidden, const Launch& launch,
                           const Printer& printer);

}  // namespace wavejit::emulator
