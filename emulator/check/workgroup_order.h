// Which workgroups of a launch have heard from which, through atomics.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace wavejit::emulator {

/// A vector clock for each workgroup would take squared space. This keeps the history instead, and
/// works out a clock only as far as a question needs it.
class WorkgroupOrder {
public:
  /// Returns the number of a workgroup that starts now.
  std::uint32_t add_workgroup();
  [[nodiscard]] std::uint32_t now(std::uint32_t group) const { return groups_[group].time; }

  void acquire(std::uint32_t group, std::uintptr_t address);
  void release(std::uint32_t group, std::uintptr_t address);

  /// Whether all that `other` did up to its `time` comes before what `group` does now.
  bool has_seen(std::uint32_t group, std::uint32_t other, std::uint32_t time);

private:
  struct Release {
    std::uint32_t group;
    std::uint32_t time;
    std::size_t acquires;  // that its workgroup had made by then
  };
  using Releases = std::vector<Release>;
  /// A range of the releases at one address.
  struct Acquire {
    const Releases* releases;
    std::size_t first;
    std::size_t end;
  };
  struct Group {
    std::uint32_t time = 1;
    std::vector<Acquire> acquires;
  };
  /// What is known so far for one workgroup.
  struct Clock {
    std::uint32_t owner = ~0U;
    std::unordered_map<std::uint32_t, std::uint32_t> times;
    std::unordered_map<std::uint32_t, std::size_t> acquires_taken;
    std::unordered_map<const Releases*, std::size_t> releases_taken;
    std::vector<Acquire> unread;
  };

  void take_acquires(std::uint32_t group, std::size_t count);

  std::vector<Group> groups_;
  std::unordered_map<std::uintptr_t, Releases> releases_;
  Clock clock_;
};

}  // namespace wavejit::emulator
