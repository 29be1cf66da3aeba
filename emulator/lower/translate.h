// From AMDGPU IR to host code. These run LLVM, so the device reaches them through `HostCompiler`.
#pragma once

#include "emulator/lanes/plan.h"
#include "support/wire.h"

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit::emulator {

struct TranslateOptions {
  std::string arch;  ///< A target id.
  bool bounds = true;
  bool check = false;
  bool races = false;
  std::set<std::string> kernels;     ///< Those that may be launched.
  std::vector<std::string> globals;  ///< Those that the host may look up.
  bool optimised = false;            ///< The IR is from after the optimiser.
  bool leeways = false;              ///< Each kernel's plan says what its IR leaves open.

  WAVEJIT_FIELDS(arch, bounds, check, races, kernels, globals, optimised, leeways)
};

/// Which part of a translated module to compile.
struct HostCodeOptions {
  TranslateOptions module;
  std::optional<KernelPlan> kernel;  ///< Unset: the shared code.

  WAVEJIT_FIELDS(module, kernel)
};

/// Throws `CompileError`, naming whatever the CPU device cannot run.
ModulePlan translate(std::string_view bitcode, const TranslateOptions& options);

/// The globals and the functions whose address is taken, which all kernels link to.
HostObject compile_shared_code(const ModulePlan& plan);
HostObject compile_kernel(const ModulePlan& plan, const KernelPlan& kernel, bool check);

/// The processor and features that host code is made for.
const std::string& host_description();

}  // namespace wavejit::emulator
