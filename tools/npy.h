#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit::cli {

/// The array in a NumPy `.npy` file.
struct NpyArray {
  std::string descr;  ///< The dtype as the header spells it, such as `'<f4'`.
  std::vector<std::uint64_t> shape;
  std::string data;            ///< As a kernel expects it: in C order, and little-endian.
  std::size_t swap_width = 0;  ///< The size of each number of a big-endian dtype, else 0.
  bool utf8_header = false;
};

/// Reads format versions 1 to 3. Throws `ParseError` for anything else, and for Python objects.
NpyArray parse_npy(std::string_view bytes);

/// A file with the array's dtype and shape.
std::string to_npy(const NpyArray& array);

}  // namespace wavejit::cli
