// Finds races on global memory, between waves and between workgroups.
#pragma once

#include "emulator/check/lds_shadow.h"
#include "emulator/check/workgroup_order.h"

#include <map>

namespace wavejit::emulator {

/// For one launch, whose workgroups take turns.
class GlobalShadow {
public:
  struct Access {
    std::uint32_t group;  ///< From `add_workgroup`.
    std::uint32_t wave;
    std::uint32_t place;
    std::uint32_t kind;
    std::uintptr_t address;
    std::uint64_t size;
    const std::byte* stored;  ///< What a write will leave there, if that is known.
  };
  struct Race {
    std::uintptr_t address;
    std::array<std::uint32_t, 3> workgroup;  ///< Of the other access, as are the rest.
    std::uint32_t wave;
    std::uint32_t place;
    std::uint32_t kind;
    /// Set if it is an earlier read of this wave's that raced, at this place.
    std::optional<std::uint32_t> read_place;
  };

  std::uint32_t add_workgroup(const std::array<std::uint32_t, 3>& id);
  /// `waves` orders the waves of the access's own workgroup.
  std::optional<Race> access(const Access& access, const LdsShadow& waves);

private:
  struct Stamp {
    std::uint32_t group = 0;
    std::uint32_t wave = 0;
    std::uint32_t group_time = 0;
    std::uint32_t wave_time = 0;
    std::uint32_t place = 0;
    std::uint32_t kind = 0;

    auto operator<=>(const Stamp&) const = default;
  };
  /// Indices of stamps, where 0 is none.
  struct Byte {
    std::uint32_t write : 31;
    std::uint32_t is_settled : 1;        // a write left it as it was, so any reader gets that value
    std::array<std::uint32_t, 2> reads;  // the latest two waves'
    std::uint32_t readers;  // a bit for each wave that shares the latest read's workgroup and place
  };
  static constexpr std::size_t page_bytes = 1024;

  std::uint32_t index_of(const Stamp& stamp);
  bool conflict(std::uint32_t earlier, const Stamp& now, const LdsShadow& waves);
  [[nodiscard]] Race race_with(std::uintptr_t address, const Stamp& other) const;
  bool excuse_copy(const Byte& byte, std::uintptr_t address, const Stamp& read, const Stamp& write);
  std::optional<Race> touch(Byte& byte, std::uintptr_t address, std::uint32_t index, bool changes,
                            const LdsShadow& waves);

  WorkgroupOrder order_;
  std::vector<std::array<std::uint32_t, 3>> ids_;
  std::vector<Stamp> stamps_{1};
  std::map<Stamp, std::uint32_t> indices_;
  std::unordered_map<std::uintptr_t, std::array<Byte, page_bytes>> pages_;
  /// By workgroup and wave: a race that counts only if that wave goes on to write anything.
  std::map<std::pair<std::uint32_t, std::uint32_t>, Race> excused_;
};

}  // namespace wavejit::emulator
