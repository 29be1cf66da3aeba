#pragma once

#include <wavejit/code_object.h>

#include <functional>
#include <string>
#include <string_view>

namespace wavejit {

/// All that a device may need in order to load a module. A GPU needs only `code`.
struct Program {
  CodeObject code;

  /// Bitcode of the whole module, checked, targeted and with its libraries linked. It is from
  /// before the IR passes, or with `optimised` from after them. Null for a saved code object.
  std::function<std::string(bool optimised)> bitcode{};

  /// Returns what `build` made for this program and `salt`, from the cache if it can. `build` runs
  /// on a thread with a large stack, where a fatal error in LLVM becomes a `CompileError`.
  std::function<std::string(std::string_view salt, const std::function<std::string()>& build)>
      cached{};
};

}  // namespace wavejit
