#include "emulator/check/checker.h"

#include "support/text.h"

#include <algorithm>

namespace wavejit::emulator {
namespace {

/// An address this near a region is taken to have been meant for it.
constexpr std::uint64_t near_bytes = 1 << 20;

std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

const char* verb(std::uint32_t kind) {
  if (kind & access::atomic) return "atomic access";
  return kind & access::write ? "write" : "read";
}

std::string count_bytes(std::uint64_t count) {
  return formatted("{} byte{}", count, count == 1 ? "" : "s");
}

Finding finding(FindingKind kind, const CheckedAccess& access, std::string text) {
  return {kind, access.item, access.place, std::move(text)};
}

std::uint64_t distance(const Region& region, std::uintptr_t address) {
  if (address < region.start) return region.start - address;
  return address - region.start - std::min(address - region.start, region.size);
}

}  // namespace

Finding out_of_bounds(const CheckedAccess& access, const Region& region) {
  return finding(FindingKind::out_of_bounds, access,
                 formatted("out-of-bounds {} of {} at offset {} of {}, which has {}",
                           verb(access.kind), count_bytes(access.size),
                           static_cast<std::int64_t>(access.address - region.start), region.name,
                           count_bytes(region.size)));
}

Checker::Checker(CheckedMemory memory, unsigned wave_size, const Places& places,
                 GlobalShadow* races)
    : allocations_(memory.allocations), places_(places), races_(races), wave_size_(wave_size),
      lds_start_(address_of(memory.lds.data())),
      shadow_(memory.lds.data(), memory.lds.size(), wave_size, races != nullptr),
      lds_(std::move(memory.lds_parts)), others_(std::move(memory.own)),
      own_regions_(others_.size()) {
  for (const backend::BufferArgument& buffer : memory.buffers) {
    if (!buffer.data) continue;
    Region region{address_of(buffer.data), buffer.size.value_or(0),
                  formatted("the buffer in argument {}", buffer.index), buffer.writable};
    if (!buffer.size) {
      const std::optional<Region> block = allocations_.before(region.start);
      if (!block || !block->holds(region.start, 0)) unsized_arguments_.push_back(region.start);
      continue;
    }
    arguments_.push_back(std::move(region));
  }
  std::ranges::sort(arguments_, std::greater{}, &Region::size);
  others_.insert(others_.end(), memory.shared.begin(), memory.shared.end());
}

void Checker::start_workgroup(const std::array<std::uint32_t, 3>& id) {
  shadow_.reset();
  id_ = id;
  if (races_) workgroup_ = races_->add_workgroup(id);
}

std::string Checker::at(std::uint32_t place) const {
  const std::string position = places_(place);
  return position.empty() ? "" : " at " + position;
}

void Checker::note_atomic(const CheckedAccess& access) {
  if ((access.kind & access::atomic) != 0)
    shadow_.synchronise(access.item / wave_size_, access.address, access.kind);
}

std::optional<Finding> Checker::check_global(const CheckedAccess& access) {
  std::optional<Finding> found = check_bounds(access);
  if (!found && races_) found = check_race(access);
  note_atomic(access);
  return found;
}

std::optional<Finding> Checker::check_race(const CheckedAccess& access) {
  // The runtime's own memory belongs to a thread, and serves one workgroup after another.
  const auto is_in = [&](const Region& region) { return region.holds(access.address, 1); };
  if (std::ranges::any_of(std::span(others_).first(own_regions_), is_in)) return {};
  const auto race = races_->access({workgroup_, access.item / wave_size_, access.place, access.kind,
                                    access.address, access.size, access.stored},
                                   shadow_);
  if (!race) return {};
  const Region* region = find(race->address, 1);
  const auto [x, y, z] = race->workgroup;
  return finding(
      FindingKind::global_race, access,
      formatted("race on global memory: nothing orders {} of {} and the {} by {}{}",
                race->read_place ? "this wave's earlier read" + at(*race->read_place)
                                 : formatted("this {}", verb(access.kind)),
                region != nullptr
                    ? formatted("offset {} of {}", race->address - region->start, region->name)
                    : formatted("address {:#x}", race->address),
                verb(race->kind),
                race->workgroup == id_ ? formatted("wave {}", race->wave)
                                       : formatted("workgroup ({}, {}, {})", x, y, z),
                at(race->place)));
}

const Region& Checker::lds_variable_near(std::uintptr_t address) const {
  const Region* found = &lds_.front();
  for (const Region& variable : lds_)
    if (variable.start <= address && (variable.size != 0 || variable.start == address))
      found = &variable;
  return *found;
}

std::string Checker::describe_lds(std::uint32_t offset) const {
  const std::uintptr_t address = lds_start_ + offset;
  const Region& variable = lds_variable_near(address);
  return formatted("offset {} of {}", address - variable.start, variable.name);
}

std::optional<Finding> Checker::check_lds(const CheckedAccess& access) {
  const Region& variable = lds_variable_near(access.origin != 0 ? access.origin : access.address);
  if (!variable.holds(access.address, access.size)) return out_of_bounds(access, variable);
  const std::optional<LdsShadow::Race> race =
      shadow_.access({access.item, access.place, access.kind,
                      static_cast<std::uint32_t>(access.address - lds_start_),
                      static_cast<std::uint32_t>(access.size), access.stored});
  note_atomic(access);
  if (!race) return {};
  return finding(
      FindingKind::lds_race, access,
      formatted("LDS race: no barrier separates this {} of {} from a {} by wave {}, lane {}{}",
                verb(access.kind), describe_lds(race->offset), race->wrote ? "write" : "read",
                race->item / wave_size_, race->item % wave_size_, at(race->place)));
}

std::optional<Finding> Checker::unwritten_read() const {
  const std::optional<LdsShadow::Access>& read = shadow_.unwritten_read();
  if (!read) return {};
  return Finding{FindingKind::uninitialised_lds, read->item, read->place,
                 formatted("{} of uninitialised LDS: nothing wrote {}", verb(read->kind),
                           describe_lds(read->offset))};
}

const Region* Checker::find(std::uintptr_t address, std::uint64_t size) {
  if (recent_.holds(address, size)) return &recent_;
  for (const std::vector<Region>* regions : {&arguments_, &others_})
    for (const Region& region : *regions)
      if (region.holds(address, size)) return &region;
  std::optional<Region> block = allocations_.before(address);
  if (!block || !block->holds(address, size)) return nullptr;
  recent_ = std::move(*block);
  return &recent_;
}

std::optional<Finding> Checker::check_bounds(const CheckedAccess& access) {
  const Region* region = nullptr;
  if (access.origin != 0) {
    const auto& among = access.origin_size == access::unknown_size ? arguments_ : others_;
    const auto found = std::ranges::find(among, access.origin, &Region::start);
    region = found != among.end() ? &*found : find(access.origin, 1);
  }
  if (!region) region = find(access.address, access.size);
  if (region) {
    if (!region->holds(access.address, access.size)) return out_of_bounds(access, *region);
    if ((access.kind & access::write) == 0 || region->writable) return {};
    const auto allows = [&](const Region& other) {
      return other.writable && other.holds(access.address, access.size);
    };
    if (std::ranges::any_of(arguments_, allows)) return {};  // the same memory, passed twice
    return finding(FindingKind::read_only, access,
                   formatted("{} to {}, which is read-only", verb(access.kind), region->name));
  }

  // Nothing is known of the extent of a raw pointer, so an access may be to any of those.
  if (!unsized_arguments_.empty() && access.address >= near_bytes) return {};
  std::optional<Region> nearest = allocations_.before(access.address);
  for (const std::vector<Region>* regions : {&others_, &arguments_})
    for (const Region& other : *regions)
      if (!nearest || distance(other, access.address) <= distance(*nearest, access.address))
        nearest = other;
  if (nearest && distance(*nearest, access.address) < near_bytes)
    return out_of_bounds(access, *nearest);
  return finding(
      FindingKind::out_of_bounds, access,
      formatted("out-of-bounds {} of {} at address {:#x}, {}", verb(access.kind),
                count_bytes(access.size), access.address,
                access.address < near_bytes ? "through a null pointer" : "which is in no buffer"));
}

}  // namespace wavejit::emulator
