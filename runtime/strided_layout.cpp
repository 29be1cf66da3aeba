#include "runtime/strided_layout.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace wavejit {

std::optional<StridedLayout> StridedLayout::of(std::span<const Dimension> dimensions,
                                               std::size_t element_bytes) {
  std::vector<Dimension> sorted(dimensions.begin(), dimensions.end());
  std::erase_if(sorted, [](const Dimension& it) { return it.size < 2 || it.stride == 0; });
  std::ranges::sort(sorted, {}, &Dimension::stride);
  StridedLayout layout;
  std::size_t extent = layout.run_bytes_ = element_bytes;
  for (const Dimension& next : sorted) {
    if (next.stride < extent) return std::nullopt;
    const bool goes_on = layout.outer_.empty() && next.stride == extent;
    extent = llvm::SaturatingMultiplyAdd(next.size - 1, next.stride, extent);
    if (goes_on)
      layout.run_bytes_ = extent;
    else
      layout.outer_.insert(layout.outer_.begin(), next);
  }
  return layout.outer_.empty() ? std::nullopt : std::optional(std::move(layout));
}

bool StridedLayout::covers(std::uint64_t offset, std::uint64_t size) const {
  // The end of one run may touch the start of the next.
  for (const std::uint64_t end = offset + size; offset < end;) {
    std::uint64_t within = offset;
    for (const Dimension& it : outer_)
      within -= std::min<std::uint64_t>(within / it.stride, it.size - 1) * it.stride;
    if (within >= run_bytes_) return false;
    offset += run_bytes_ - within;
  }
  return true;
}

}  // namespace wavejit
