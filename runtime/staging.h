#pragma once

#include "runtime/backend.h"
#include "runtime/state.h"

#include <span>
#include <vector>

namespace wavejit::detail {

/// Copies of host memory on a GPU, for one launch. Ranges that overlap on the host share one copy,
/// and each keeps its host address's alignment.
class Staging {
public:
  /// Only allocates. Every range has a size.
  Staging(const std::shared_ptr<const DeviceState>& device,
          std::vector<backend::BufferArgument> ranges);

  /// Where one of the ranges lies on the device.
  [[nodiscard]] void* device_address(const backend::BufferArgument& range) const;
  void copy_in(backend::Stream& stream) const;
  /// Of the writable ranges alone.
  void copy_back(backend::Stream& stream) const;

private:
  struct Region {
    std::byte* host;
    std::size_t size;
    Buffer copy;
  };

  std::vector<backend::BufferArgument> ranges_;
  std::vector<Region> regions_;
};

}  // namespace wavejit::detail
