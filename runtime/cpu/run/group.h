// Fills in what a GPU's runtime and its packet processor would give a kernel.
#pragma once

#include "runtime/cpu/run/launch.h"
#include "runtime/cpu/run/printer.h"

namespace wavejit::cpu {

/// The bytes of a `Group` with the kernel's arguments after it.
std::size_t group_bytes(const Launch& launch);

/// Makes one at `memory`. The members that point to LDS, stacks or spare memory are left null.
Group& make_group(std::byte* memory, const Launch& launch, const Printer& printer);

}  // namespace wavejit::cpu
