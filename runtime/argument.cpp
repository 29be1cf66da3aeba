#include "support/text.h"

#include <wavejit/argument.h>
#include <wavejit/error.h>

#include <charconv>
#include <cstring>
#include <optional>

namespace wavejit {
namespace {

/// Unset unless all of `text` is one number that `T` can hold.
template <class T, class... Format>
std::optional<T> parse_all(std::string_view text, Format... format) {
  T value{};
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value, format...);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace

void Argument::store(const void* data, std::size_t size) {
  value_size_ = size;
  if (size > small_value_.size()) large_value_.resize(size);
  if (size > 0)
    std::memcpy(large_value_.empty() ? small_value_.data() : large_value_.data(), data, size);
}

std::span<const std::byte> Argument::value() const {
  if (value_size_ > small_value_.size()) return large_value_;
  return {small_value_.data(), value_size_};
}

Argument Argument::whole_number(std::uint64_t magnitude, bool negative) {
  Argument argument(negative ? Kind::negative_number : Kind::natural_number);
  argument.store(&magnitude, sizeof magnitude);
  return argument;
}

Argument Argument::number(double value) {
  Argument argument(Kind::real_number);
  argument.store(&value, sizeof value);
  return argument;
}

Argument Argument::number(std::string_view text) {
  if (text == "true" || text == "false") return number(text == "true");
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative || text.starts_with('+') ? 1 : 0);
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  if (const auto whole =
          parse_all<std::uint64_t>(digits.substr(hexadecimal ? 2 : 0), hexadecimal ? 16 : 10))
    return whole_number(*whole, negative);
  if (const auto real = parse_all<double>(digits); real && !digits.starts_with('-'))
    return number(negative ? -*real : *real);
  throw OptionError(formatted("{} is not a number that 64 bits can hold", in_quotes(text)));
}

Argument Argument::bytes(const void* data, std::size_t size) {
  if (data == nullptr && size > 0) throw OptionError("an argument's bytes are at a null pointer");
  Argument argument(Kind::bytes);
  argument.store(data, size);
  return argument;
}

Argument Argument::host(void* data, std::size_t size) {
  Argument argument = host(static_cast<const void*>(data), size);
  argument.kind_ = Kind::host;
  return argument;
}

Argument Argument::host(const void* data, std::size_t size) {
  if (data == nullptr && size > 0) throw OptionError("an argument's memory is at a null pointer");
  Argument argument(Kind::const_host);
  argument.address_ = data;
  argument.extent_ = size;
  return argument;
}

}  // namespace wavejit
