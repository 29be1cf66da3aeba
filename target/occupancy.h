#pragma once

#include <wavejit/kernel_info.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace wavejit {

inline constexpr unsigned largest_block = 1024;

/// What the waves on one compute unit share. In WGP mode, the unit is a workgroup processor.
struct ComputeUnit {
  unsigned generation = 0;  ///< 9 for gfx942.
  unsigned simds = 4;
  unsigned waves_per_simd = 10;
  unsigned vgprs = 256;  ///< Of one SIMD, for each lane.
  unsigned vgpr_granule = 4;
  unsigned descriptor_granule = 4;  ///< The unit in which a kernel descriptor counts VGPRs.
  unsigned lds_bytes = 64 * 1024;
  unsigned lds_granule = 512;
  unsigned barriers = 16;
  bool agprs_share_file = false;
};

/// Empty for a GPU that LLVM does not know. `processor` may be a whole target id.
std::optional<ComputeUnit> compute_unit(std::string_view processor, unsigned wave_size,
                                        bool cu_mode);

/// Fills in `reserved_vgprs` and `cu_mode` from the 64 bytes of the kernel's descriptor.
void read_descriptor(std::string_view descriptor, std::string_view processor, KernelInfo& kernel);

/// How many workgroups of this size a GPU with `compute_units` holds at once.
std::uint64_t resident_workgroups(std::string_view processor, KernelInfo kernel,
                                  unsigned compute_units, std::uint32_t block_size,
                                  std::uint32_t dynamic_lds_bytes);

/// What a GPU allows one launch.
struct LaunchLimits {
  std::uint32_t lds_bytes = 0;
  std::uint32_t stack_bytes = 0;  ///< Of a lane, with its fixed frame.
  std::uint32_t grid_y_and_z = 0;
};
LaunchLimits launch_limits(std::string_view processor, unsigned wave_size);

/// From the metadata alone; 0 for a GPU that LLVM does not know.
std::uint32_t waves_per_simd(std::string_view processor, const KernelInfo& kernel);

}  // namespace wavejit
