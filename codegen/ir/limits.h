// What an input may hold. Each limit is far above real use, and below where LLVM overflows its
// stack or runs for hours.
#pragma once

#include <cstdint>

namespace wavejit::limits {

inline constexpr std::uint64_t input_bytes = std::uint64_t{1} << 30U;
/// Of brackets, types and constant expressions.
inline constexpr unsigned nesting = 1000;
/// Of a chain of metadata nodes, each of which refers to the next.
inline constexpr unsigned metadata_depth = 100'000;
inline constexpr unsigned kernels = 65'536;
/// Of the scalars in one vector or aggregate value. Arrays in memory may be larger.
inline constexpr std::uint64_t value_elements = 2048;
inline constexpr unsigned integer_bits = 1024;
/// Of one `llvm.memcpy.inline` or `llvm.memset.inline`, which becomes straight-line code.
inline constexpr std::uint64_t inline_copy_bytes = 65'536;
/// Of a function or global. The padding is stored in the code object.
inline constexpr std::uint64_t alignment_bytes = std::uint64_t{1} << 21U;
/// Of the globals whose contents are stored in the code object.
inline constexpr std::uint64_t stored_data_bytes = std::uint64_t{1} << 30U;

inline constexpr unsigned interleave = 16;
inline constexpr unsigned block_size = 1024;

}  // namespace wavejit::limits
