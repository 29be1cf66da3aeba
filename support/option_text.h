// Options as text: on a command line, in a C caller's list, in a variable.
#pragma once

#include "support/option.h"

#include <wavejit/options.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace wavejit {

/// Text that an option cannot take. `what()` is what it can: "a whole number from 0 to 3".
class BadValue : public std::invalid_argument {
public:
  using std::invalid_argument::invalid_argument;
};

/// Such as `--no-split`, or `-j,--jobs`. Empty if there is none.
std::string flag_of(const OptionRow& row);
/// Empty unless the row lists some.
std::vector<std::string_view> choices_of(const OptionRow& row);
/// The place of `text` among them.
std::size_t choice_index(const OptionRow& row, std::string_view text);

// Each throws `BadValue`. A list grows by one element.
/// `true`, `on`, `yes` or `1`, and their opposites, in any case.
void from_text(const OptionRow& row, std::string_view text, bool& value);
/// Decimal, also with leading zeros.
void from_text(const OptionRow& row, std::string_view text, unsigned& value);
/// `X`, `X,Y` or `X,Y,Z`.
void from_text(const OptionRow& row, std::string_view text, std::array<std::uint32_t, 3>& sizes);
/// A size: `4096`, `500M` or `1.5GiB`, in powers of 1024.
void from_text(const OptionRow& row, std::string_view text, std::uint64_t& value);
/// From seconds.
void from_text(const OptionRow& row, std::string_view text, std::chrono::milliseconds& value);
void from_text(const OptionRow& row, std::string_view text, std::string& value);
void from_text(const OptionRow& row, std::string_view text, std::filesystem::path& value);
void from_text(const OptionRow& row, std::string_view text, std::vector<std::string>& values);
void from_text(const OptionRow& row, std::string_view text, LogOptions& value);
/// `[KERNEL:]NAME=VALUE`. Also throws the `OptionError` of `KernelOptions::set`.
void from_text(const OptionRow& row, std::string_view text,
               std::map<std::string, KernelOptions>& kernels);

template <class Choice>
  requires std::is_enum_v<Choice>
void from_text(const OptionRow& row, std::string_view text, Choice& value) {
  value = static_cast<Choice>(choice_index(row, text));
}

template <class Value>
void from_text(const OptionRow& row, std::string_view text, std::optional<Value>& value) {
  Value given{};
  from_text(row, text, given);
  value = std::move(given);
}

/// What `from_text` reads as this value. An optional one must be set.
template <class Value>
std::string to_text(const OptionRow& row, const Value& value) {
  if constexpr (requires { value.has_value(); })
    return to_text(row, value.value());
  else if constexpr (std::is_same_v<Value, bool>)
    return value ? "true" : "false";
  else if constexpr (std::is_enum_v<Value>)
    return std::string(choices_of(row).at(static_cast<std::size_t>(value)));
  else if constexpr (std::is_integral_v<Value>)
    return std::to_string(value);
  else if constexpr (std::is_same_v<Value, std::array<std::uint32_t, 3>>)
    return to_text(row, value[0]) + "," + to_text(row, value[1]) + "," + to_text(row, value[2]);
  else
    return value;
}

}  // namespace wavejit
