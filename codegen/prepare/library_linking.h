// What the linking of every kind of library shares.
#pragma once

#include "llvm_host/diagnostics.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/IR/Module.h>

namespace wavejit {

enum class Origin : std::uint8_t { user, device };

/// Whether the module uses it, and does not define it.
bool is_missing(const llvm::GlobalValue& value);
/// Whether a link could take this name from the library.
bool offers(const llvm::Module& library, llvm::StringRef name);
bool supplies(const llvm::Module& library, const llvm::Module& module);

/// Links only what the module declares, and what that uses.
void link_needed(llvm::Module& module, std::unique_ptr<llvm::Module> library, Origin origin,
                 Context& context);

/// Runs `step`, and puts the library's name into what it throws.
template <class Step>
auto in_library(std::string_view name, const Step& step) {
  try {
    return step();
  } catch (const ParseError& error) {
    const std::string place =
        error.line() == 0 ? "" : formatted(":{}:{}", error.line(), error.column());
    throw ParseError(formatted("in the library {}{}: {}", name, place, error.what()));
  } catch (const Error& error) {
    throw LinkError(formatted("in the library {}: {}", name, error.what()));
  }
}

}  // namespace wavejit
