#include "emulator/isa/buffer_resource.h"

#include <algorithm>

namespace wavejit::emulator::isa {

bool BufferResource::is_bound() const {
  return (flags_ & (generation_ < 10 ? 0xf << 15 : 0x3f << 12)) != 0;
}

/// The offset at which the range ends.
i64 BufferResource::limit(std::optional<u32> index) const {
  const bool record_exists = index.value_or(0) < records_;
  const i64 by_index = record_exists ? INT64_MAX : 0;
  if (generation_ < 10) return index && stride() != 0 ? by_index : records_;
  switch (flags_ >> 28 & 3) {  // OOB_SELECT
  case 0: return record_exists ? static_cast<i64>(stride()) : 0;
  case 1: return by_index;
  case 2: return records_ != 0 ? INT64_MAX : 0;
  default: return records_;
  }
}

Reach BufferResource::locate(const Wave& wave, Access access, std::optional<u32> index,
                             u32 scalar_offset) const {
  const u32 offset = access.address;
  if (base_ >> 32 == scratch_resource_mark) {
    // The lanes' words lie side by side there, so a scalar offset counts the bytes of a whole wave.
    access.address =
        static_cast<u32>((static_cast<u32>(base_) + scalar_offset) / wave.lanes + offset);
    return wave.memory->scratch(wave, access);
  }
  if ((stride_ & (generation_ >= 11 ? 0xc000 : 0x8000)) != 0 || (flags_ >> 23 & 1) != 0)
    wave.fail(FindingKind::unsupported,
              "the gcn device does not support buffer resources that swizzle or add the lane id",
              access.lane);
  if (!is_bound()) return {};
  access.address = base_ + scalar_offset + offset + index.value_or(0) * stride();

  // Triton masks a lane with an offset of 2^31, in a range that has no real bound. Any other
  // negative offset there is a bug that the range would hide.
  constexpr u32 past_the_masks = 0x8001'0000;
  if (wave.checks_hazards && !index && (records_ | 1) == INT32_MAX && offset >= past_the_masks) {
    Access meant = access;
    meant.address -= u64{1} << 32;
    wave.memory->global(wave, meant);
  }
  // The scalar offset counts against the range only before RDNA. Each word has a check of its own.
  const i64 room = limit(index) - offset - (generation_ < 10 ? scalar_offset : 0);
  if (room < access.size)
    access.size = room > 0 && (access.kind & access::atomic) == 0 ? room / 4 * 4 : 0;
  return access.size != 0 ? wave.memory->global(wave, access) : Reach{};
}

Reach BufferResource::locate_constant(const Wave& wave, u32 offset, unsigned size) const {
  const u64 end = std::max<u64>(stride(), 1) * records_;
  if (offset >= end) return {};
  if (size > end - offset) size = (end - offset) / 4 * 4;
  return size != 0 ? wave.memory->constant(wave, base_ + offset, size) : Reach{};
}

}  // namespace wavejit::emulator::isa
