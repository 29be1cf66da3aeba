#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace wavejit {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// `fmt::format`, with its code compiled once and no need for the shared library.
template <class... Arguments>
std::string formatted(fmt::format_string<const Arguments&...> pattern,
                      const Arguments&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

/// The name in single quotes, with control characters and invalid UTF-8 escaped.
std::string in_quotes(std::string_view name);

/// `'a', 'b' and 3 more`.
std::string list_in_quotes(std::span<const std::string> names, std::size_t most = 8);

}  // namespace wavejit
