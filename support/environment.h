#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wavejit {

/// The variable's value. An empty one counts as unset.
std::optional<std::string> environment_variable(const char* name);

/// Throws an `OptionError` that names the variable and says what it may hold.
[[noreturn]] void reject_variable(std::string_view name, std::string_view value,
                                  std::string_view expected);

/// A whole number within the bounds, or an `OptionError`.
std::optional<unsigned> number_variable(const char* name, unsigned least, unsigned most);

/// A count of bytes such as `4096`, `500M` or `1.5GiB`, in powers of 1024, or an `OptionError`.
std::optional<std::uint64_t> size_variable(const char* name);

}  // namespace wavejit
