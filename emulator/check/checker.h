// Judges the accesses of one thread's workgroups.
#pragma once

#include "emulator/check/access.h"
#include "emulator/check/allocations.h"
#include "emulator/check/finding.h"
#include "emulator/check/global_shadow.h"
#include "emulator/check/lds_shadow.h"
#include "runtime/backend.h"

#include <optional>
#include <string>
#include <vector>

namespace wavejit::emulator {

/// All that a workgroup may access.
struct CheckedMemory {
  std::span<const std::byte> lds;
  std::vector<Region> lds_parts;  ///< In order, with the dynamic part last.
  std::span<const backend::BufferArgument> buffers;
  std::vector<Region> own;     ///< What the device hands to the workgroups of one thread.
  std::vector<Region> shared;  ///< Globals, and what the device hands to the whole launch.
  const Allocations& allocations;
};

Finding out_of_bounds(const CheckedAccess& access, const Region& region);

class Checker {
public:
  /// `races` is null unless races on global memory are looked for.
  Checker(CheckedMemory memory, unsigned wave_size, const Places& places, GlobalShadow* races);

  /// Each returns what is wrong with the access, if anything is.
  std::optional<Finding> check_lds(const CheckedAccess& access);
  std::optional<Finding> check_global(const CheckedAccess& access);
  [[nodiscard]] std::optional<Finding> unwritten_read() const;

  void start_workgroup(const std::array<std::uint32_t, 3>& id);
  LdsShadow& shadow() { return shadow_; }
  void forget_allocations() { recent_ = {}; }

private:
  std::optional<Finding> check_bounds(const CheckedAccess& access);
  std::optional<Finding> check_race(const CheckedAccess& access);
  void note_atomic(const CheckedAccess& access);
  const Region* find(std::uintptr_t address, std::uint64_t size);
  [[nodiscard]] const Region& lds_variable_near(std::uintptr_t address) const;
  [[nodiscard]] std::string describe_lds(std::uint32_t offset) const;
  [[nodiscard]] std::string at(std::uint32_t place) const;

  const Allocations& allocations_;
  const Places& places_;
  GlobalShadow* races_;
  unsigned wave_size_;
  std::uintptr_t lds_start_;
  LdsShadow shadow_;
  std::vector<Region> lds_;
  std::vector<Region> arguments_;  // the largest first
  std::vector<std::uintptr_t> unsized_arguments_;
  std::vector<Region> others_;
  std::size_t own_regions_;  // the first of `others_`
  Region recent_;
  std::array<std::uint32_t, 3> id_{};
  std::uint32_t workgroup_ = 0;  // its number in the launch's shadow
};

}  // namespace wavejit::emulator
