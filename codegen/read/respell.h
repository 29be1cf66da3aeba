// Text from an LLVM newer than ours, as LLVM 22 spells it. Text that LLVM 22 can read stays as it
// is, and so does whatever has no rule, for the parser to refuse.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

class Respelling {
public:
  struct Edit {
    std::size_t start = 0;
    std::size_t size = 0;
    std::string text;
  };

  explicit Respelling(std::string original);

  [[nodiscard]] const std::string& text() const { return is_newer() ? text_ : original_; }
  [[nodiscard]] const std::string& original() const { return original_; }
  /// Whether anything had to change.
  [[nodiscard]] bool is_newer() const { return !edits_.empty(); }
  /// The GPU that a triple such as `amdgpu9.42-amd-amdhsa` names; else empty.
  [[nodiscard]] const std::string& processor() const { return processor_; }
  /// Where a place in `text()` lies in `original()`.
  [[nodiscard]] std::size_t original_offset(std::size_t offset) const;

private:
  std::string original_;
  std::string text_;
  std::string processor_;
  std::vector<Edit> edits_;
};

}  // namespace wavejit
