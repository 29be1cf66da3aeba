// Where the arguments that a runtime fills in lie, from the first of them.
#pragma once

#include <optional>

namespace wavejit {

/// An unset field is not in that version of the code object.
struct HiddenLayout {
  unsigned printf_buffer;
  unsigned hostcall_buffer;
  unsigned grid_barrier;
  std::optional<unsigned> block_counts{};  ///< Three of 32 bits.
  std::optional<unsigned> group_sizes{};   ///< Three of 16 bits.
  std::optional<unsigned> grid_dimensions{};
  std::optional<unsigned> heap{};
  std::optional<unsigned> dynamic_lds_size{};
};

inline constexpr unsigned hidden_argument_bytes = 256;

constexpr HiddenLayout hidden_layout(unsigned code_object_version) {
  // A kernel of version 4 has either a printf buffer or a hostcall buffer.
  if (code_object_version < 5)
    return {.printf_buffer = 24, .hostcall_buffer = 24, .grid_barrier = 48};
  return {.printf_buffer = 72,
          .hostcall_buffer = 80,
          .grid_barrier = 88,
          .block_counts = 0,
          .group_sizes = 12,
          .grid_dimensions = 64,
          .heap = 96,
          .dynamic_lds_size = 120};
}

}  // namespace wavejit
