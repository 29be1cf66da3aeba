#define FMT_HEADER_ONLY
#include "support/text.h"

#include <llvm/Support/ConvertUTF.h>

#include <algorithm>

namespace wavejit {
namespace {

/// The length of the UTF-8 sequence that starts `text`, or 0 if it is invalid.
std::size_t sequence_length(std::string_view text) {
  const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
  return llvm::getUTF8SequenceSize(start, start + text.size());
}

bool is_control(unsigned char byte) { return byte < 0x20 || byte == 0x7f; }

}  // namespace

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string in_quotes(std::string_view name) {
  std::string result = "'";
  while (!name.empty()) {
    const auto byte = static_cast<unsigned char>(name.front());
    const std::size_t length = sequence_length(name);
    if (length == 0 || is_control(byte))
      result += formatted("\\{:02X}", byte);
    else
      result += name.substr(0, length);
    name.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result + "'";
}

std::string list_in_quotes(std::span<const std::string> names, std::size_t most) {
  std::string result;
  const std::size_t shown = std::min(names.size(), most);
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) result += i + 1 == names.size() ? " and " : ", ";
    result += in_quotes(names[i]);
  }
  if (shown < names.size()) result += formatted(" and {} more", names.size() - shown);
  return result;
}

}  // namespace wavejit
