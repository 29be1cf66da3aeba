#pragma once

#include "emulator/lower/translate.h"

namespace wavejit::emulator {

/// Makes one program's host code for the CPU device. Both steps go from values to values, so that a
/// cache can answer them and a worker process can run them. Thread-safe.
class HostCompiler {
public:
  virtual ~HostCompiler() = default;

  [[nodiscard]] virtual ModulePlan translate(const TranslateOptions& options) const = 0;
  /// `module` is what `translate` gave for `options.module`.
  [[nodiscard]] virtual HostObject compile(const ModulePlan& module,
                                           const HostCodeOptions& options) const = 0;
};

}  // namespace wavejit::emulator
