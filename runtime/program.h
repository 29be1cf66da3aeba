#pragma once

#include <wavejit/code_object.h>

#include <memory>

namespace wavejit {

namespace emulator {
class HostCompiler;
}  // namespace emulator

/// All that a device may need in order to load a module. A GPU needs only `code`.
struct Program {
  CodeObject code;
  /// Null unless the code was compiled from IR.
  std::shared_ptr<const emulator::HostCompiler> host_compiler{};
};

}  // namespace wavejit
