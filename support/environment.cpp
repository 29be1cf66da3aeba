#include "support/environment.h"

#include "support/option_text.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringRef.h>

#include <cstdlib>

namespace wavejit {

std::optional<std::string> variable_even_if_empty(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set one
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<std::string> environment_variable(const char* name) {
  std::optional<std::string> value = variable_even_if_empty(name);
  return value != "" ? value : std::nullopt;
}

void reject_variable(std::string_view name, std::string_view value, std::string_view expected) {
  throw OptionError(formatted("{} is {}, but must be {}", name, in_quotes(value), expected));
}

void check_range(const OptionRow& row, std::optional<unsigned> value) {
  if (!value) return;
  if (*value < row.least || *value > row.most)
    throw OptionError(
        formatted("{} is {}, but must be from {} to {}", row.name, *value, row.least, row.most));
  try {
    if (!choices_of(row).empty()) choice_index(row, std::to_string(*value));
  } catch (const BadValue& expected) {
    throw OptionError(formatted("{} is {}, but must be {}", row.name, *value, expected.what()));
  }
}

std::string_view trimmed(std::string_view text) { return llvm::StringRef(text).trim(); }

}  // namespace wavejit
