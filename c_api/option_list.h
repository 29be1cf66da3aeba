#pragma once

#include "c_api/libraries_in_memory.h"
#include "support/option.h"

#include <wavejit/jit.h>

#include <string_view>
#include <utility>
#include <vector>

namespace wavejit {

/// The "name=value" strings of a C caller. Each `take` removes the names that it knows.
class OptionList {
public:
  /// A library that `in_memory` lacks is read from the file of its name.
  explicit OptionList(const char* const* options, c_api::LibrariesInMemory* in_memory = nullptr);

  /// For each struct that has an `option_table`.
  template <class Options>
  Options take();

  /// Throws an `OptionError` that names an option which nothing took.
  void expect_no_more() const;

private:
  std::vector<std::string_view> take_all(std::string_view name);
  template <class Value>
  void take(const OptionRow& row, Value& value);
  void take(const OptionRow& row, std::vector<Library>& libraries);
  void take(const OptionRow& row, std::map<std::string, KernelOptions>& kernels);

  std::vector<std::pair<std::string_view, std::string_view>> options_;
  c_api::LibrariesInMemory* in_memory_;
};

}  // namespace wavejit
