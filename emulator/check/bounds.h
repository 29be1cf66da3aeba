// The check that is on by default: an access stays within memory that the kernel was given, and
// writes none that is read-only.
#pragma once

#include "emulator/check/access.h"
#include "emulator/check/allocations.h"
#include "emulator/check/finding.h"
#include "emulator/check/host_pages.h"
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

/// The memory behind an argument. Unset for a raw pointer to memory that the device does not know.
std::optional<Region> region_behind(const backend::BufferArgument& buffer,
                                    const Allocations& allocations);

/// `read`, `write` or `atomic access`.
const char* verb_of(std::uint32_t kind);
Finding out_of_bounds(const CheckedAccess& access, const Region& region);

/// Judges the accesses of one thread, in one launch.
class Bounds {
public:
  explicit Bounds(CheckedMemory memory);

  /// Each returns what is wrong with the access, if anything is.
  std::optional<Finding> check_global(const CheckedAccess& access);
  [[nodiscard]] std::optional<Finding> check_lds(const CheckedAccess& access) const;

  /// The region that holds these bytes, or null. It is valid until the next call.
  const Region* find(std::uintptr_t address, std::uint64_t size);
  [[nodiscard]] const Region& lds_variable_near(std::uintptr_t address) const;
  /// Whether the address is in `CheckedMemory::own`.
  [[nodiscard]] bool is_own(std::uintptr_t address) const;
  /// To be called when the kernel frees memory.
  void forget_allocations() { recent_ = {}; }

private:
  [[nodiscard]] std::optional<Finding> check_within(const CheckedAccess& access,
                                                    const Region& region) const;
  std::optional<Finding> check_raw(const CheckedAccess& access);
  [[nodiscard]] Finding stray(const CheckedAccess& access) const;

  const Allocations& allocations_;
  std::vector<Region> lds_;
  std::vector<Region> arguments_;  // the largest first
  std::vector<std::uintptr_t> raw_arguments_;
  std::vector<Region> others_;
  std::size_t own_regions_;  // the first of `others_`
  std::array<Region, 8> recent_;
  std::size_t lookups_ = 0;
  HostPages pages_;
};

}  // namespace wavejit::emulator
