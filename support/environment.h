#pragma once

#include "support/option.h"

#include <optional>
#include <string>
#include <string_view>

namespace wavejit {

/// The variable's value. An empty one counts as unset.
std::optional<std::string> environment_variable(const char* name);
std::optional<std::string> variable_even_if_empty(const char* name);

/// Throws an `OptionError` that names the variable and says what it may hold.
[[noreturn]] void reject_variable(std::string_view name, std::string_view value,
                                  std::string_view expected);

/// Throws an `OptionError` unless `value` is unset, or within what its row allows.
void check_range(const OptionRow& row, std::optional<unsigned> value);

std::string_view trimmed(std::string_view text);

}  // namespace wavejit
