#include "support/option_text.h"

#include "support/seconds.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace wavejit {
namespace {

/// Takes a number off the front.
template <class Number>
bool take(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::uint64_t bytes = 0;
  if (std::string_view rest = text; take(rest, bytes) && rest.empty()) return bytes;
  double amount = 0;
  if (!take(text, amount)) return std::nullopt;
  std::string unit;
  for (const unsigned char letter : text)
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  if (const auto power = std::string_view("kmgt").find(unit.c_str()[0]); power != unit.npos) {
    amount = std::ldexp(amount, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.substr(1) == "ib" ? 2 : 1);
  }
  if (!(unit.empty() || unit == "b") || !(amount >= 0 && amount < 0x1p63)) return std::nullopt;
  return static_cast<std::uint64_t>(amount);
}

}  // namespace

std::string flag_of(const OptionRow& row) {
  if (row.flag != nullptr) return row.flag;
  std::string flag = std::string("--") + row.name;
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::vector<std::string_view> choices_of(const OptionRow& row) {
  std::vector<std::string_view> choices;
  const std::string_view all = row.value;
  for (std::size_t start = 0; all.find('|') != all.npos && start < all.size();) {
    const std::size_t end = std::min(all.find('|', start), all.size());
    choices.push_back(all.substr(start, end - start));
    start = end + 1;
  }
  return choices;
}

std::size_t choice_index(const OptionRow& row, std::string_view text) {
  const auto choices = choices_of(row);
  if (const auto found = std::ranges::find(choices, text); found != choices.end())
    return found - choices.begin();
  std::string expected;
  for (const std::string_view choice : choices) {
    if (!expected.empty()) expected += choice == choices.back() ? " or " : ", ";
    expected += choice;
  }
  throw BadValue(expected);
}

void from_text(const OptionRow& /*row*/, std::string_view text, bool& value) {
  std::string word;
  for (const unsigned char letter : text) word += static_cast<char>(std::tolower(letter));
  value = word == "true" || word == "on" || word == "yes" || word == "1";
  if (!value && word != "false" && word != "off" && word != "no" && word != "0")
    throw BadValue("true or false");
}

void from_text(const OptionRow& row, std::string_view text, unsigned& value) {
  if (!choices_of(row).empty()) choice_index(row, text);
  const std::uint64_t most = std::min<std::uint64_t>(row.most, ~0U);
  if (!take(text, value) || !text.empty() || value < row.least || value > most)
    throw BadValue("a whole number from " + std::to_string(row.least) + " to " +
                   std::to_string(most));
}

void from_text(const OptionRow& row, std::string_view text, std::array<std::uint32_t, 3>& sizes) {
  sizes = {1, 1, 1};
  for (std::uint32_t& size : sizes) {
    if (!take(text, size) || size < row.least || size > row.most) break;
    if (text.empty()) return;
    if (!text.starts_with(',')) break;
    text.remove_prefix(1);
  }
  throw BadValue("X, X,Y or X,Y,Z, each from " + std::to_string(row.least) + " to " +
                 std::to_string(std::min<std::uint64_t>(row.most, ~0U)));
}

void from_text(const OptionRow& row, std::string_view text, std::uint64_t& value) {
  const auto size = parse_size(text);
  if (!size || *size < row.least)
    throw BadValue(std::string(row.least > 0 ? "a size above zero" : "a size") +
                   ", such as 500M or 2G");
  value = *size;
}

void from_text(const OptionRow& /*row*/, std::string_view text, std::chrono::milliseconds& value) {
  double seconds = 0;
  if (!take(text, seconds) || !text.empty() || !from_seconds(seconds))
    throw BadValue("a number of seconds above zero");
  value = *from_seconds(seconds);
}

void from_text(const OptionRow& /*row*/, std::string_view text, std::string& value) {
  value = text;
}

void from_text(const OptionRow& /*row*/, std::string_view text, std::filesystem::path& value) {
  value = text;
}

void from_text(const OptionRow& /*row*/, std::string_view text, std::vector<std::string>& values) {
  values.emplace_back(text);
}

void from_text(const OptionRow& row, std::string_view text, LogOptions& value) {
  from_text(row, text, value.level);
}

void from_text(const OptionRow& row, std::string_view text,
               std::map<std::string, KernelOptions>& kernels) {
  // A kernel's name may hold both signs, but an option's holds neither.
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) throw BadValue(row.value);
  const std::size_t colon = text.rfind(':', equals);
  const std::size_t name = colon == std::string_view::npos ? 0 : colon + 1;
  kernels[name == 0 ? "*" : std::string(text.substr(0, colon))].set(
      text.substr(name, equals - name), text.substr(equals + 1));
}

}  // namespace wavejit
