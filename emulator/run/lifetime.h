// A module's constructors and destructors.
#pragma once

#include "runtime/backend.h"

namespace wavejit::emulator {

class EmulatedModule : public backend::Module {
public:
  /// Does nothing if the module has no such kernel.
  virtual void run_lifetime_kernel(std::string_view name, backend::Stream& stream, bool quiet) = 0;
};

/// With one work-item, and no argument.
void launch_alone(backend::Kernel& kernel, backend::Stream& stream, bool quiet);

/// Runs the constructors. The result runs the destructors when it goes.
std::unique_ptr<backend::Module> bring_to_life(std::unique_ptr<EmulatedModule> module,
                                               backend::Stream& stream);

}  // namespace wavejit::emulator
