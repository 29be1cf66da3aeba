#pragma once

#include "runtime/program.h"

#include <wavejit/compiler.h>

#include <memory>
#include <string>
#include <string_view>

namespace wavejit {

/// Compiles `ir` as `Compiler::compile` does, and wraps the result for a device.
/// `default_arch` serves when neither `options.arch` nor the IR names a GPU.
Program compile_program(const Compiler& compiler, std::shared_ptr<const std::string> ir,
                        const CompileOptions& options, std::string_view default_arch = {});

}  // namespace wavejit
