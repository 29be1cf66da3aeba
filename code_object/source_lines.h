#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace wavejit {

struct SourceLine {
  std::string path;
  std::uint32_t line = 0;
};

/// Where a linked code object's debug information says that its instructions came from. Each
/// answer is empty if it does not say.
class SourceLines {
public:
  /// The image must outlive this.
  explicit SourceLines(const std::string& image);
  ~SourceLines();

  [[nodiscard]] SourceLine at(std::uint64_t address) const;
  /// Such as `scan.hip:12:5`.
  [[nodiscard]] std::string position(std::uint64_t address) const;

private:
  struct Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace wavejit
