// Where an instruction came from, for the errors that are about it.
#pragma once

#include <string>
#include <string_view>

namespace llvm {
class Instruction;
}

namespace wavejit {

/// A sentence to append, such as ` See model.py:42.`; empty if the IR has no line for it.
std::string cite_source(const llvm::Instruction& instruction);

/// As `reject` of its function, with its source line.
[[noreturn]] void reject_at(const llvm::Instruction& instruction, std::string_view fault);

}  // namespace wavejit
