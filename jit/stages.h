#pragma once

#include "codegen/split/make_plan.h"
#include "codegen/unit/unit.h"
#include "emulator/lower/translate.h"

#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

/// What the CPU device's translation takes.
struct TranslateRequest {
  std::vector<std::string> units;           ///< Bitcode.
  std::vector<std::string> printf_formats;  ///< Those that the split took out of the units.
  emulator::TranslateOptions options;

  WAVEJIT_FIELDS(units, printf_formats, options)
};

/// Every step that runs LLVM on a caller's IR. They run here, unless a subclass sends them
/// elsewhere. Thread-safe; each needs a large stack.
class Stages {
public:
  virtual ~Stages() = default;

  virtual Plan plan(std::string_view input, const PlanOptions& options,
                    const DeviceLibraries& libraries);
  virtual UnitResult compile(const UnitRequest& request);

  virtual emulator::ModulePlan translate(const TranslateRequest& request);
  virtual emulator::HostObject compile_for_host(const emulator::ModulePlan& module,
                                                const emulator::HostCodeOptions& options);
};

}  // namespace wavejit
