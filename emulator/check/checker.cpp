#include "emulator/check/checker.h"

#include "emulator/check/gaps.h"
#include "support/text.h"

#include <algorithm>

namespace wavejit::emulator {
namespace {

Finding finding(FindingKind kind, const CheckedAccess& access, std::string text) {
  return {kind, access.item, access.place, std::move(text)};
}

}  // namespace

Checker::Checker(const CheckedMemory& memory, unsigned wave_size, const Places& places,
                 GlobalShadow* races)
    : places_(places), races_(races), wave_size_(wave_size),
      lds_start_(reinterpret_cast<std::uintptr_t>(memory.lds.data())),
      shadow_(memory.lds.data(), memory.lds.size(), wave_size, races != nullptr), bounds_(memory) {
  if (std::ranges::any_of(memory.buffers, [](const auto& it) { return it.layout != nullptr; }))
    strided_ = memory.buffers;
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
  if ((access.kind & (access::atomic | access::may_be_atomic)) != 0)
    shadow_.synchronise(access.item / wave_size_, access.address, access.kind);
}

std::optional<Finding> Checker::check_global(const CheckedAccess& access) {
  std::optional<Finding> found = bounds_.check_global(access);
  if (!found) found = check_gaps(strided_, access);
  if (!found && races_) found = check_race(access);
  note_atomic(access);
  return found;
}

std::optional<Finding> Checker::check_race(const CheckedAccess& access) {
  // The runtime's own memory belongs to a thread, and serves one workgroup after another.
  if (bounds_.is_own(access.address)) return {};
  const auto race = races_->access({workgroup_, access.item / wave_size_, access.place, access.kind,
                                    access.address, access.size, access.stored},
                                   shadow_);
  if (!race) return {};
  const Region* region = bounds_.find(race->address, 1);
  const auto [x, y, z] = race->workgroup;
  return finding(
      FindingKind::global_race, access,
      formatted("race on global memory: nothing orders {} of {} and the {} by {}{}",
                race->read_place ? "this wave's earlier read" + at(*race->read_place)
                                 : formatted("this {}", verb_of(access.kind)),
                region != nullptr
                    ? formatted("offset {} of {}", race->address - region->start, region->name)
                    : formatted("address {:#x}", race->address),
                verb_of(race->kind),
                race->workgroup == id_ ? formatted("wave {}", race->wave)
                                       : formatted("workgroup ({}, {}, {})", x, y, z),
                at(race->place)));
}

std::string Checker::describe_lds(std::uint32_t offset) const {
  const std::uintptr_t address = lds_start_ + offset;
  const Region& variable = bounds_.lds_variable_near(address);
  return formatted("offset {} of {}", address - variable.start, variable.name);
}

std::optional<Finding> Checker::check_lds(const CheckedAccess& access) {
  if (std::optional<Finding> found = bounds_.check_lds(access)) return found;
  const std::optional<LdsShadow::Race> race =
      shadow_.access({access.item, access.place, access.kind,
                      static_cast<std::uint32_t>(access.address - lds_start_),
                      static_cast<std::uint32_t>(access.size), access.stored});
  note_atomic(access);
  if (!race) return {};
  return finding(
      FindingKind::lds_race, access,
      formatted("LDS race: no barrier separates this {} of {} from a {} by wave {}, lane {}{}",
                verb_of(access.kind), describe_lds(race->offset), race->wrote ? "write" : "read",
                race->item / wave_size_, race->item % wave_size_, at(race->place)));
}

std::optional<Finding> Checker::unwritten_read() const {
  const std::optional<LdsShadow::Access>& read = shadow_.unwritten_read();
  if (!read) return {};
  return Finding{FindingKind::uninitialised_lds, read->item, read->place,
                 formatted("{} of uninitialised LDS: nothing wrote {}", verb_of(read->kind),
                           describe_lds(read->offset))};
}

}  // namespace wavejit::emulator
