// A module whose kernels run as host code, made from their IR.
#pragma once

#include "emulator/lower/translate.h"
#include "emulator/run/host.h"
#include "emulator/run/lifetime.h"

namespace wavejit::emulator {

struct Translation {
  TranslateOptions options;
  ModulePlan plan;
};

/// It fills in the options that the host and the program decide.
Translation translate_program(const Host& host, const Program& program, TranslateOptions options);

/// The plan must have no `assembly`.
std::unique_ptr<EmulatedModule> load_ir(Host& host, const Program& program,
                                        Translation translation);

}  // namespace wavejit::emulator
