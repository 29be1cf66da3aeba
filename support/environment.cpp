#include "support/environment.h"

#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringRef.h>

#include <charconv>
#include <cmath>
#include <cstdlib>

namespace wavejit {
namespace {

std::optional<std::uint64_t> parse_size(llvm::StringRef text) {
  double amount = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;
  llvm::StringRef unit = text.drop_front(end - text.begin()).trim();
  if (!unit.consume_back_insensitive("ib")) unit.consume_back_insensitive("b");
  if (!unit.empty()) {
    const std::size_t power = llvm::StringRef("kmgt").find_insensitive(unit.front());
    if (unit.size() != 1 || power == llvm::StringRef::npos) return std::nullopt;
    amount = std::ldexp(amount, 10 * static_cast<int>(power + 1));
  }
  if (std::isnan(amount) || amount < 1 || amount >= 0x1p63) return std::nullopt;
  return static_cast<std::uint64_t>(amount);
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set one
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

void reject_variable(std::string_view name, std::string_view value, std::string_view expected) {
  throw OptionError(formatted("{} is {}, but must be {}", name, in_quotes(value), expected));
}

std::optional<unsigned> number_variable(const char* name, unsigned least, unsigned most) {
  const auto text = environment_variable(name);
  if (!text) return std::nullopt;
  unsigned value = 0;
  if (llvm::StringRef(*text).trim().getAsInteger(10, value) || value < least || value > most)
    reject_variable(name, *text, formatted("a whole number from {} to {}", least, most));
  return value;
}

std::optional<std::uint64_t> size_variable(const char* name) {
  const auto text = environment_variable(name);
  if (!text) return std::nullopt;
  const auto size = parse_size(llvm::StringRef(*text).trim());
  if (!size) reject_variable(name, *text, "a size above zero, such as 500M or 2G");
  return size;
}

}  // namespace wavejit
