// Intrinsics that are easier to state in C++ than in IR. Generated code calls them.
#pragma once

#include <cstdint>
#include <string_view>

namespace wavejit::emulator {

/// Takes and returns the bits of its operands, widened with zeros.
using ScalarOp = std::uint64_t (*)(std::uint64_t, std::uint64_t, std::uint64_t);

/// By the intrinsic's name after `llvm.amdgcn.`, with its type if it serves only that one.
/// Null if there is none.
ScalarOp find_scalar_op(std::string_view name);

}  // namespace wavejit::emulator
