#pragma once

#include "emulator/lanes/plan.h"
#include "emulator/run/launch.h"

namespace wavejit::emulator {

/// A kernel whose host code is ready to run.
struct Executable : KernelFacts {
  const ModulePlan& module;
  const KernelPlan& plan;
  Entry entry;
  std::uint64_t frame_bytes;
};

}  // namespace wavejit::emulator
