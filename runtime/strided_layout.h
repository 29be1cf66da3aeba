#pragma once

#include <wavejit/device.h>

#include <optional>
#include <span>
#include <vector>

namespace wavejit {

/// Which bytes of a buffer belong to an array that has gaps, such as some columns of a matrix.
class StridedLayout {
public:
  /// Nothing if there are no gaps, or if the dimensions overlap.
  static std::optional<StridedLayout> of(std::span<const Dimension> dimensions,
                                         std::size_t element_bytes);

  [[nodiscard]] bool covers(std::uint64_t offset, std::uint64_t size) const;

private:
  std::vector<Dimension> outer_;  // the longest stride first
  std::size_t run_bytes_ = 0;
};

}  // namespace wavejit
