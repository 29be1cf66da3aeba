#include "runtime/staging.h"

#include <algorithm>
#include <cstdint>

namespace wavejit::detail {
namespace {

constexpr std::size_t buffer_alignment = 256;

std::uintptr_t number_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace

Staging::Staging(const std::shared_ptr<const DeviceState>& device,
                 std::vector<backend::BufferArgument> ranges)
    : ranges_(std::move(ranges)) {
  std::erase_if(ranges_, [](const auto& range) { return range.size == 0; });
  std::ranges::sort(ranges_, {}, [](const auto& range) { return number_of(range.data); });
  for (const backend::BufferArgument& range : ranges_) {
    if (regions_.empty() ||
        number_of(range.data) >= number_of(regions_.back().host) + regions_.back().size)
      regions_.push_back({static_cast<std::byte*>(range.data), 0, {}});
    Region& region = regions_.back();
    region.size =
        std::max(region.size, number_of(range.data) + *range.size - number_of(region.host));
  }
  for (Region& region : regions_) {
    const std::size_t padding = number_of(region.host) % buffer_alignment;
    region.copy = allocate_buffer(device, padding + region.size).slice(padding, region.size);
  }
}

void* Staging::device_address(const backend::BufferArgument& range) const {
  for (const Region& region : regions_) {
    const std::uintptr_t offset = number_of(range.data) - number_of(region.host);
    if (offset < region.size) return static_cast<std::byte*>(region.copy.data()) + offset;
  }
  return nullptr;  // an empty range
}

void Staging::copy_in(backend::Stream& stream) const {
  for (const Region& region : regions_)
    stream.copy(region.copy.data(), region.host, region.size, backend::Direction::to_device);
}

void Staging::copy_back(backend::Stream& stream) const {
  for (const backend::BufferArgument& range : ranges_)
    if (range.writable)
      stream.copy(range.data, device_address(range), *range.size, backend::Direction::to_host);
}

}  // namespace wavejit::detail
