#pragma once

#include <string>

namespace wavejit::emulator {

/// The address of a function that generated code calls: the runtime's, or the C library's.
/// Null if there is none.
void* find_symbol(const std::string& name);

}  // namespace wavejit::emulator
