#pragma once

#include <string_view>

namespace wavejit {

/// Bytes that differ between any two builds of this library, with the LLVM inside it.
std::string_view build_id();

}  // namespace wavejit
