#pragma once

#include "emulator/lanes/plan.h"
#include "emulator/run/launch.h"
#include "emulator/run/printer.h"

namespace wavejit::emulator {

/// Makes a `Group`, and what follows it, at `memory`. The members that point to LDS, stacks or
/// spare memory are left null.
Group& make_group(std::byte* memory, const Launch& launch, const KernelPlan& plan,
                  const Printer& printer);

}  // namespace wavejit::emulator
