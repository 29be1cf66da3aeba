#pragma once

#include <wavejit/jit.h>

#include <string_view>
#include <utility>
#include <vector>

namespace wavejit {

/// The "name=value" strings of a C caller. Each `take_` call removes the names that it knows.
class OptionList {
public:
  explicit OptionList(const char* const* options);

  CompileOptions take_compile_options();
  CompilerOptions take_compiler_options();
  DeviceOptions take_device_options();
  LoadOptions take_load_options();

  /// Throws an `OptionError` that names an option which nothing took.
  void expect_no_more() const;

private:
  std::vector<std::string_view> take_all(std::string_view name);
  template <class Target>
  void take(std::string_view name, Target& target);

  std::vector<std::pair<std::string_view, std::string_view>> options_;
};

}  // namespace wavejit
