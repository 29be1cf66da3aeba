// One target for each parser of ours.
#pragma once

#include <wavejit/error.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  /// Throws a `wavejit::Error` to refuse the input. Any other exception is a finding.
  void (*parse)(std::string_view input);
  /// Inputs that `parse` accepts. They are made on the spot, so they follow the formats.
  Seeds (*seeds)();

  [[nodiscard]] bool accepts(std::string_view input) const {
    try {
      parse(input);
      return true;
    } catch (const Error&) {
      return false;
    }
  }
};

std::vector<Target> cache_targets();
std::vector<Target> code_targets();
std::vector<Target> input_targets();

inline std::vector<Target> all_targets() {
  std::vector<Target> all;
  for (const auto& part : {cache_targets(), code_targets(), input_targets()})
    all.insert(all.end(), part.begin(), part.end());
  return all;
}

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("broken promise: ") + promise);
}

/// For a step that must work on whatever the parser accepted.
template <class Step>
auto without_refusal(const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw std::logic_error(std::string("refused its own output: ") + error.what());
  }
}

}  // namespace wavejit::fuzz
