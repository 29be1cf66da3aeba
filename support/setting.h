#pragma once

#include "support/environment.h"
#include "support/option_table.h"
#include "support/option_text.h"

namespace wavejit {

/// An option's value, else its variable's, and the name to blame it on.
template <class Value>
struct Setting {
  std::optional<Value> value;
  std::string_view source;
};

/// Throws an `OptionError` that names the row's variable, if its text is no `Value`.
template <class Value>
std::optional<Value> variable_value(const OptionRow& row) {
  std::optional<Value> value;
  const auto text = environment_variable(row.variable);
  try {
    if (text)
      from_text(row, std::is_arithmetic_v<Value> ? trimmed(*text) : std::string_view(*text), value);
  } catch (const BadValue& expected) {
    reject_variable(row.variable, text.value_or(""), expected.what());
  }
  return value;
}

template <class Options, class Value>
Setting<Value> setting(const Options& options, std::optional<Value> Options::* field) {
  const OptionRow row = row_of(field);
  if (options.*field) return {options.*field, row.name};
  return {variable_value<Value>(row), row.variable};
}

/// Throws an `OptionError` for a number that its row does not allow.
template <class Options>
void check_ranges(const Options& options) {
  for_each_option(options, []<class Value>(const OptionRow& row, const Value& value) {
    if constexpr (std::is_same_v<Value, unsigned> || std::is_same_v<Value, std::optional<unsigned>>)
      check_range(row, value);
  });
}

}  // namespace wavejit
