#include "tools/values.h"

#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace wavejit::cli {
namespace {

/// Takes a number off the front.
template <class Number>
bool take(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

}  // namespace

unsigned to_number(std::string_view text, unsigned least, unsigned most) {
  unsigned number = 0;
  if (!take(text, number) || !text.empty() || number < least || number > most)
    throw std::invalid_argument("a whole number from " + std::to_string(least) + " to " +
                                std::to_string(most));
  return number;
}

std::uint64_t to_size(std::string_view text) {
  double size = 0;
  const bool is_number = take(text, size);
  if (const auto unit = std::string_view("KkMmGgTt").find(text.substr(0, 1));
      !text.empty() && unit != std::string_view::npos) {
    size = std::ldexp(size, 10 * static_cast<int>(unit / 2 + 1));
    text.remove_prefix(text.substr(1) == "iB" ? 2 : 1);
  }
  if (!is_number || !(text.empty() || text == "B") || !(size >= 1 && size < 0x1p63))
    throw std::invalid_argument("a size above zero, such as 500M or 2G");
  return static_cast<std::uint64_t>(size);
}

std::chrono::milliseconds to_duration(std::string_view seconds) {
  double count = 0;
  if (!take(seconds, count) || !seconds.empty() || !(count > 0 && count <= 1e9))
    throw std::invalid_argument("a number of seconds above zero");
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(count));
}

Dim3 to_dimensions(std::string_view text) {
  std::array<std::uint64_t, 3> sizes{1, 1, 1};
  for (std::uint64_t& size : sizes) {
    if (!take(text, size) || size == 0) break;
    if (text.empty()) return {sizes[0], sizes[1], sizes[2]};
    if (!text.starts_with(',')) break;
    text.remove_prefix(1);
  }
  throw std::invalid_argument("X[,Y[,Z]], each above zero");
}

}  // namespace wavejit::cli
