#include "tools/npy.h"

#include <wavejit/error.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>

namespace wavejit::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr unsigned max_nesting = 32;
constexpr std::size_t max_dimensions = 64;

[[noreturn]] void refuse(const std::string& cause) { throw ParseError(cause); }

std::uint64_t product(std::uint64_t left, std::uint64_t right) {
  std::uint64_t result = 0;
  if (__builtin_mul_overflow(left, right, &result)) refuse("the array's size overflows");
  return result;
}

std::uint64_t element_count(const std::vector<std::uint64_t>& shape) {
  if (std::ranges::count(shape, 0) != 0) return 0;
  std::uint64_t count = 1;
  for (const std::uint64_t extent : shape) count = product(count, extent);
  return count;
}

struct Dtype {
  std::uint64_t size = 0;
  std::size_t swap_width = 0;
};

/// Such as `<f4`, `|b1` or `<M8[ns]`.
Dtype simple_dtype(std::string_view text) {
  const bool big_endian = text.starts_with('>');
  if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
  if (text.starts_with('O')) refuse("the array holds Python objects, which no kernel can read");
  const char kind = text.empty() ? '?' : text.front();
  if (kind == 'm' || kind == 'M') text = text.substr(0, text.find('['));
  std::uint64_t count = 0;
  const char* end = text.data() + text.size();
  if (std::string_view("biufcmMSUV").find(kind) == std::string_view::npos || text.size() < 2 ||
      text.size() > 12 || std::from_chars(text.data() + 1, end, count).ptr != end)
    refuse("the .npy header has an unknown dtype");
  if (kind == 'c' && count % 2 != 0) refuse("the .npy header has an unknown dtype");
  const std::uint64_t number_size = kind == 'U' ? 4 : kind == 'c' ? count / 2 : count;
  const bool swaps = big_endian && kind != 'S' && kind != 'V' && number_size > 1;
  return {.size = kind == 'U' ? 4 * count : count, .swap_width = swaps ? number_size : 0};
}

/// Reads the Python literals of which a header is made.
class HeaderReader {
public:
  explicit HeaderReader(std::string_view text) : rest_(text) {}

  std::string_view rest() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }

  bool take(std::string_view token) {
    if (!rest().starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse("the .npy header is damaged: expected " + std::string(token));
  }

  /// Calls `item` for each item between the brackets.
  template <class Item>
  void items(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!take(close)) {
      item();
      if (!take(",")) return expect(close);
    }
  }

  std::string_view string() {
    const char quote = take("\"") ? '"' : (expect("'"), '\'');
    std::size_t end = 0;
    while (end < rest_.size() && rest_[end] != quote) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) refuse("the .npy header is damaged: a string has no end");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::vector<std::uint64_t> shape() {
    std::vector<std::uint64_t> extents;
    items("(", ")", [&] {
      const std::string_view text = rest();
      const auto [end, error] =
          std::from_chars(text.data(), text.data() + text.size(), extents.emplace_back());
      if (error != std::errc() || extents.size() > max_dimensions)
        refuse("the .npy header has an unusable shape");
      rest_.remove_prefix(end - text.data());
      take("L");  // from Python 2
    });
    return extents;
  }

  Dtype dtype(unsigned depth = 0) {
    if (!rest().starts_with('[')) return simple_dtype(string());
    if (depth > max_nesting) refuse("the array's dtype is nested too deeply");
    Dtype record;
    items("[", "]", [&] {
      if (__builtin_add_overflow(record.size, field_size(depth), &record.size))
        refuse("the array's size overflows");
    });
    return record;
  }

private:
  /// `(name, dtype)` or `(name, dtype, shape)`.
  std::uint64_t field_size(unsigned depth) {
    expect("(");
    if (rest().starts_with('('))
      items("(", ")", [&] { string(); });  // a title and a name
    else
      string();
    expect(",");
    const Dtype field = dtype(depth + 1);
    if (field.swap_width != 0) refuse("the array's records have big-endian fields");
    const std::uint64_t count = take(",") && rest().starts_with('(') ? element_count(shape()) : 1;
    expect(")");
    return product(field.size, count);
  }

  std::string_view rest_;
};

/// Splits the header off the front of `bytes`.
std::string_view take_header(std::string_view& bytes) {
  if (bytes.starts_with("PK")) refuse("this is an .npz archive; save one array with numpy.save");
  if (!bytes.starts_with(magic)) refuse("not a .npy file");
  if (bytes.size() < 12) refuse("the .npy file is cut short");
  const unsigned version = static_cast<unsigned char>(bytes[magic.size()]);
  if (version < 1 || version > 3) refuse("unknown .npy version " + std::to_string(version));
  const std::size_t width = version == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[8], width);
  bytes.remove_prefix(8 + width);
  if (length > bytes.size()) refuse("the .npy file is cut short");
  const std::string_view header = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return header;
}

std::string to_c_order(std::string_view data, const std::vector<std::uint64_t>& shape,
                       std::size_t item_size) {
  std::vector<std::size_t> strides;
  std::size_t stride = item_size;
  for (const std::uint64_t extent : shape) {
    strides.push_back(stride);
    stride *= extent;
  }
  std::string result;
  result.reserve(data.size());
  std::vector<std::uint64_t> index(shape.size());
  for (std::size_t offset = 0; result.size() < data.size();) {
    result += data.substr(offset, item_size);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return result;
}

void swap_bytes(char* data, std::size_t size, std::size_t width) {
  for (std::size_t at = 0; width != 0 && size - at >= width; at += width)
    std::reverse(data + at, data + at + width);
}

}  // namespace

NpyArray parse_npy(std::string_view bytes) {
  NpyArray array;
  array.utf8_header = bytes.size() > magic.size() && bytes[magic.size()] == 3;
  HeaderReader header(take_header(bytes));
  std::optional<Dtype> dtype;
  std::optional<bool> fortran_order;
  bool has_shape = false;
  header.items("{", "}", [&] {
    const std::string_view key = header.string();
    header.expect(":");
    if (key == "descr") {
      const std::string_view start = header.rest();
      dtype = header.dtype();
      array.descr = start.substr(0, start.size() - header.rest().size());
    } else if (key == "fortran_order") {
      fortran_order = header.take("True");
      if (!*fortran_order) header.expect("False");
    } else if (key == "shape") {
      array.shape = header.shape();
      has_shape = true;
    } else {
      refuse("the .npy header has an unknown key");
    }
  });
  if (!dtype || !fortran_order || !has_shape)
    refuse("the .npy header lacks descr, fortran_order or shape");

  const std::uint64_t size = product(element_count(array.shape), dtype->size);
  if (size != bytes.size())
    refuse(std::string(size > bytes.size() ? "the .npy file is cut short: " : "") +
           "its dtype and shape need " + std::to_string(size) + " bytes, but it holds " +
           std::to_string(bytes.size()));
  array.data = *fortran_order ? to_c_order(bytes, array.shape, dtype->size) : std::string(bytes);
  array.swap_width = dtype->swap_width;
  swap_bytes(array.data.data(), array.data.size(), array.swap_width);
  return array;
}

std::string to_npy(const NpyArray& array) {
  std::string header = "{'descr': " + array.descr + ", 'fortran_order': False, 'shape': (";
  for (const std::uint64_t extent : array.shape) header += std::to_string(extent) + ", ";
  header += "), }";
  const char version = array.utf8_header ? 3 : header.size() > 65000 ? 2 : 1;
  const std::size_t width = version == 1 ? 2 : 4;
  header.append(63 - (8 + width + header.size()) % 64, ' ') += '\n';

  std::string file = std::string(magic) + version + '\0';
  for (std::size_t byte = 0; byte < width; ++byte)
    file += static_cast<char>(header.size() >> (8 * byte));
  file += header;
  const std::size_t start = file.size();
  file += array.data;
  swap_bytes(file.data() + start, array.data.size(), array.swap_width);
  return file;
}

}  // namespace wavejit::cli
