#include "emulator/check/workgroup_order.h"

#include <algorithm>
#include <utility>

namespace wavejit::emulator {

std::uint32_t WorkgroupOrder::add_workgroup() {
  groups_.emplace_back();
  return groups_.size() - 1;
}

void WorkgroupOrder::acquire(std::uint32_t group, std::uintptr_t address) {
  const auto found = releases_.find(address);
  if (found == releases_.end()) return;
  const Releases& releases = found->second;
  std::vector<Acquire>& acquires = groups_[group].acquires;
  if (acquires.empty() || acquires.back().releases != &releases ||
      acquires.back().end != releases.size())
    acquires.push_back({&releases, 0, releases.size()});
}

void WorkgroupOrder::release(std::uint32_t group, std::uintptr_t address) {
  releases_[address].push_back({group, groups_[group].time++, groups_[group].acquires.size()});
}

void WorkgroupOrder::take_acquires(std::uint32_t group, std::size_t count) {
  for (std::size_t& taken = clock_.acquires_taken[group]; taken < count; ++taken) {
    Acquire acquire = groups_[group].acquires[taken];
    std::size_t& known = clock_.releases_taken[acquire.releases];
    if (known >= acquire.end) continue;
    acquire.first = std::exchange(known, acquire.end);
    clock_.unread.push_back(acquire);
  }
}

bool WorkgroupOrder::has_seen(std::uint32_t group, std::uint32_t other, std::uint32_t time) {
  if (clock_.owner != group) clock_ = {.owner = group};
  take_acquires(group, groups_[group].acquires.size());
  // The latest first: under a lock, that is the one asked for.
  while (clock_.times[other] < time && !clock_.unread.empty()) {
    Acquire& range = clock_.unread.back();
    const Release release = (*range.releases)[--range.end];
    if (range.end == range.first) clock_.unread.pop_back();
    std::uint32_t& known = clock_.times[release.group];
    known = std::max(known, release.time);
    take_acquires(release.group, release.acquires);
  }
  return clock_.times[other] >= time;
}

}  // namespace wavejit::emulator
