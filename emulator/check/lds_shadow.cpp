#include "emulator/check/lds_shadow.h"

#include "emulator/check/access.h"

#include <algorithm>

namespace wavejit::emulator {

LdsShadow::LdsShadow(const std::byte* lds, std::uint32_t size, unsigned wave_size,
                     bool always_counts)
    : lds_(lds), wave_size_(wave_size), bytes_(size), counts_(always_counts || size != 0) {}

void LdsShadow::reset() {
  std::ranges::fill(bytes_, Byte{});
  unwritten_read_.reset();
  if (!counts_) return;
  clocks_ = {};
  for (unsigned wave = 0; wave < most_waves; ++wave) clocks_[wave][wave] = 1;
  have_released_ = 0;
  barriers_ = {};
  published_.clear();
}

std::optional<LdsShadow::Race> LdsShadow::access(const Access& access) {
  const unsigned wave = access.item / wave_size_;
  const Clock& clock = clocks_[wave];
  const bool writes = (access.kind & access::write) != 0;
  const Stamp now{clock[wave], access.place, static_cast<std::uint16_t>(access.item),
                  static_cast<std::uint8_t>(wave),
                  (access.kind & (access::atomic | access::may_be_atomic)) != 0};
  const auto unordered = [&](const Stamp& earlier) {
    return earlier.time > clock[earlier.wave] && !(earlier.atomic && now.atomic);
  };
  std::uint32_t unwritten = 0;
  std::uint32_t first_unwritten = 0;
  for (std::uint32_t i = 0; i < access.size; ++i) {
    const std::uint32_t offset = access.offset + i;
    Byte& byte = bytes_[offset];
    if (byte.writers == 0 && unwritten++ == 0) first_unwritten = offset;
    // Waves that hold copies of a value may all store it, as Triton's do.
    const bool repeats =
        writes && access.stored && byte.writers != 0 && access.stored[i] == lds_[offset];
    if (repeats && (unordered(byte.write) || (byte.writers & ~(1U << byte.write.wave)) != 0)) {
      byte.writers |= 1U << wave;
      continue;
    }
    if (unordered(byte.write) && (writes || (byte.writers >> wave & 1) == 0))
      return Race{offset, byte.write.item, byte.write.place, true};
    if (writes) {
      for (const Stamp& read : byte.reads)
        if (unordered(read)) return Race{offset, read.item, read.place, false};
      byte.write = now;
      byte.writers = 1U << wave;
    } else {
      if (byte.reads[0].wave != wave) byte.reads[1] = byte.reads[0];
      byte.reads[0] = now;
    }
  }
  const bool counts = access.kind & access::copy ? unwritten == access.size : unwritten != 0;
  if ((access.kind & access::read) != 0 && counts && !unwritten_read_) {
    unwritten_read_ = access;
    unwritten_read_->offset = first_unwritten;
  }
  return {};
}

void LdsShadow::join(Clock& clock, const Clock& other) {
  for (unsigned i = 0; i < most_waves; ++i) clock[i] = std::max(clock[i], other[i]);
}

void LdsShadow::release_fence(unsigned wave) {
  released_[wave] = clocks_[wave];
  have_released_ |= 1U << wave;
  ++clocks_[wave][wave];
}

void LdsShadow::synchronise(unsigned wave, std::uintptr_t address, std::uint32_t kind) {
  if (!counts_ || (published_.empty() && (kind & access::write) == 0)) return;
  if (const auto found = published_.find(address); found != published_.end())
    join(clocks_[wave], found->second);
  if ((kind & access::write) == 0) return;
  if ((kind & access::release) != 0) release_fence(wave);
  if ((have_released_ >> wave & 1) != 0) join(published_[address], released_[wave]);
}

void LdsShadow::arrive(unsigned wave, std::uint64_t round) {
  join(barriers_[round % 2], clocks_[wave]);
  ++clocks_[wave][wave];
  have_released_ &= ~(1U << wave);  // the barrier publishes all that an earlier fence would
}

void LdsShadow::pass(unsigned wave, std::uint64_t round) {
  join(clocks_[wave], barriers_[round % 2]);
}

}  // namespace wavejit::emulator
