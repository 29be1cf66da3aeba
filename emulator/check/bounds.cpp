#include "emulator/check/bounds.h"

#include "support/text.h"

#include <algorithm>

namespace wavejit::emulator {
namespace {

/// An address this near a region is taken to have been meant for it.
constexpr std::uint64_t near_bytes = 1 << 20;

std::string count_bytes(std::uint64_t count) {
  return formatted("{} byte{}", count, count == 1 ? "" : "s");
}

bool writes(const CheckedAccess& access) { return (access.kind & access::write) != 0; }

std::uint64_t distance(const Region& region, std::uintptr_t address) {
  if (address < region.start) return region.start - address;
  return address - region.start - std::min(address - region.start, region.size);
}

Finding read_only(const CheckedAccess& access, std::string_view what) {
  return {FindingKind::read_only, access.item, access.place,
          formatted("{} to {}, which is read-only", verb_of(access.kind), what)};
}

}  // namespace

std::optional<Region> region_behind(const backend::BufferArgument& buffer,
                                    const Allocations& allocations) {
  if (buffer.size) return region_of(buffer.data, *buffer.size, "", buffer.writable);
  const auto start = reinterpret_cast<std::uintptr_t>(buffer.data);
  std::optional<Region> block = allocations.before(start);
  return block && block->holds(start, 1) ? block : std::nullopt;
}

const char* verb_of(std::uint32_t kind) {
  if (kind & access::atomic) return "atomic access";
  return kind & access::write ? "write" : "read";
}

Finding out_of_bounds(const CheckedAccess& access, const Region& region) {
  return {FindingKind::out_of_bounds, access.item, access.place,
          formatted("out-of-bounds {} of {} at offset {} of {}, which has {}", verb_of(access.kind),
                    count_bytes(access.size),
                    static_cast<std::int64_t>(access.address - region.start), region.name,
                    count_bytes(region.size))};
}

Bounds::Bounds(CheckedMemory memory)
    : allocations_(memory.allocations), lds_(std::move(memory.lds_parts)),
      others_(std::move(memory.own)), own_regions_(others_.size()) {
  for (const backend::BufferArgument& buffer : memory.buffers) {
    if (!buffer.data) continue;
    if (std::optional<Region> region = region_behind(buffer, allocations_)) {
      region->name = formatted("the buffer in argument {}", buffer.index);
      arguments_.push_back(std::move(*region));
    } else {
      raw_arguments_.push_back(reinterpret_cast<std::uintptr_t>(buffer.data));
    }
  }
  std::ranges::sort(arguments_, std::greater{}, &Region::size);
  others_.insert(others_.end(), memory.shared.begin(), memory.shared.end());
}

bool Bounds::is_own(std::uintptr_t address) const {
  return std::ranges::any_of(std::span(others_).first(own_regions_),
                             [&](const Region& region) { return region.holds(address, 1); });
}

const Region& Bounds::lds_variable_near(std::uintptr_t address) const {
  const Region* found = &lds_.front();
  for (const Region& variable : lds_)
    if (variable.start <= address && (variable.size != 0 || variable.start == address))
      found = &variable;
  return *found;
}

std::optional<Finding> Bounds::check_lds(const CheckedAccess& access) const {
  const Region& variable = lds_variable_near(access.origin != 0 ? access.origin : access.address);
  if (variable.holds(access.address, access.size)) return {};
  return out_of_bounds(access, variable);
}

const Region* Bounds::find(std::uintptr_t address, std::uint64_t size) {
  using Regions = std::span<const Region>;
  for (const Regions regions : {Regions(arguments_), Regions(others_), Regions(recent_)})
    for (const Region& region : regions)
      if (region.holds(address, size)) return &region;
  std::optional<Region> block = allocations_.before(address);
  if (!block || !block->holds(address, size)) return nullptr;
  return &(recent_[lookups_++ % recent_.size()] = std::move(*block));
}

std::optional<Finding> Bounds::check_global(const CheckedAccess& access) {
  const Region* region = nullptr;
  if (access.origin != 0) {
    if (std::ranges::count(raw_arguments_, access.origin) != 0) return check_raw(access);
    const auto& among = access.origin_size == access::unknown_size ? arguments_ : others_;
    const auto found = std::ranges::find(among, access.origin, &Region::start);
    region = found != among.end() ? &*found : find(access.origin, 1);
  }
  if (!region) region = find(access.address, access.size);
  if (region) return check_within(access, *region);
  // Nothing is known of the extent of a raw pointer, so an access may be to any of those.
  return raw_arguments_.empty() ? stray(access) : check_raw(access);
}

std::optional<Finding> Bounds::check_within(const CheckedAccess& access,
                                            const Region& region) const {
  if (!region.holds(access.address, access.size)) return out_of_bounds(access, region);
  if (!writes(access) || (region.writable && (access.kind & access::constant) == 0)) return {};
  const auto allows = [&](const Region& other) {
    return other.writable && other.holds(access.address, access.size);
  };
  if (std::ranges::any_of(arguments_, allows)) return {};  // the same memory, passed twice
  return read_only(access, region.name);
}

std::optional<Finding> Bounds::check_raw(const CheckedAccess& access) {
  if (pages_.allow(access.address, access.size, writes(access))) return {};
  if (writes(access) && pages_.allow(access.address, access.size, /*writes=*/false))
    return read_only(access, formatted("address {:#x}", access.address));
  return stray(access);
}

Finding Bounds::stray(const CheckedAccess& access) const {
  std::optional<Region> nearest = allocations_.before(access.address);
  for (const std::vector<Region>* regions : {&others_, &arguments_})
    for (const Region& other : *regions)
      if (!nearest || distance(other, access.address) <= distance(*nearest, access.address))
        nearest = other;
  if (nearest && distance(*nearest, access.address) < near_bytes)
    return out_of_bounds(access, *nearest);
  return {FindingKind::out_of_bounds, access.item, access.place,
          formatted("out-of-bounds {} of {} at address {:#x}, {}", verb_of(access.kind),
                    count_bytes(access.size), access.address,
                    access.address < near_bytes
                        ? "through a null pointer"
                        : "which is in no buffer that the device was given or has adopted")};
}

}  // namespace wavejit::emulator
