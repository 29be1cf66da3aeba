#include "target/occupancy.h"

#include <wavejit/tuning.h>

#include <llvm/Support/AMDHSAKernelDescriptor.h>
#include <llvm/Support/Endian.h>
#include <llvm/TargetParser/TargetParser.h>

#include <algorithm>
#include <array>
#include <span>

namespace wavejit {
namespace {

unsigned divide_up(unsigned dividend, unsigned divisor) {
  return (dividend / divisor) + (dividend % divisor != 0 ? 1 : 0);
}

bool has_large_register_file(const llvm::AMDGPU::IsaVersion& isa) {
  if (isa.Major == 11) return isa.Minor == 0 ? isa.Stepping <= 1 : isa.Stepping == 1;
  return isa.Major == 12 && isa.Minor == 0;
}

unsigned waves_by_vgprs(const ComputeUnit& unit, unsigned vgprs) {
  const unsigned granules = std::max(1U, divide_up(vgprs, unit.vgpr_granule));
  return std::clamp(unit.vgprs / unit.vgpr_granule / granules, 1U, unit.waves_per_simd);
}

/// The most SGPRs with which 10 waves fit, then 9, and so on. From gfx10 each wave has its own.
std::span<const unsigned> sgpr_steps(const ComputeUnit& unit) {
  static constexpr std::array before_gfx8{48U, 56U, 64U, 72U, 80U};
  // A SIMD has 800, handed out in sixteens, and the trap handler takes 16 more in each wave.
  static constexpr std::array before_gfx10{64U, 64U, 80U, 96U};
  if (unit.generation >= 10) return {};
  if (unit.generation >= 8) return before_gfx10;
  return before_gfx8;
}

unsigned waves_by_sgprs(const ComputeUnit& unit, unsigned sgprs) {
  const auto steps = sgpr_steps(unit);
  if (steps.empty()) return unit.waves_per_simd;
  const auto passed = std::ranges::count_if(steps, [&](unsigned step) { return sgprs > step; });
  return std::min(unit.waves_per_simd, 10 - static_cast<unsigned>(passed));
}

/// The waves of a kernel's smallest and largest block.
struct BlockWaves {
  unsigned least;
  unsigned most;
};

BlockWaves block_waves(const KernelInfo& kernel, unsigned wave_size) {
  const unsigned most =
      kernel.max_block_size == 0 ? largest_block : std::min(kernel.max_block_size, largest_block);
  const unsigned least = std::clamp(kernel.min_block_size, 1U, most);
  return {.least = divide_up(least, wave_size), .most = divide_up(most, wave_size)};
}

/// Waves come in whole blocks. As LLVM does, this takes the allowed block size that gives the most.
unsigned waves_by_blocks(const ComputeUnit& unit, BlockWaves block, std::uint64_t lds_bytes) {
  lds_bytes = llvm::alignTo(lds_bytes, unit.lds_granule);
  if (lds_bytes > unit.lds_bytes) return 1;
  const unsigned slots = unit.waves_per_simd * unit.simds;
  const auto blocks_of = [&](unsigned waves) {
    const unsigned by_barriers = waves == 1 ? slots : unit.barriers;  // one wave needs none
    const unsigned by_lds = unit.lds_bytes / std::max(1U, static_cast<unsigned>(lds_bytes));
    return std::min({slots / waves, by_barriers, by_lds});
  };
  const unsigned small_blocks = blocks_of(block.least);
  unsigned resident = blocks_of(block.most) * block.most;
  // The smallest blocks may grow into the slots that they leave free.
  if (small_blocks * block.least > resident)
    resident = small_blocks * std::min(block.most, slots / small_blocks);
  return std::clamp(divide_up(resident, unit.simds), 1U, unit.waves_per_simd);
}

unsigned excess(std::uint64_t used, unsigned allowed) {
  return used > allowed ? static_cast<unsigned>(used - allowed) : 0;
}

/// The most LDS that leaves `waves` on a SIMD, given that none at all does.
unsigned lds_for(const ComputeUnit& unit, BlockWaves block, unsigned waves, std::uint64_t used) {
  if (waves_by_blocks(unit, block, used) >= waves) return static_cast<unsigned>(used);
  for (unsigned blocks = 1; blocks <= unit.waves_per_simd * unit.simds; ++blocks) {
    const unsigned share = llvm::alignDown(unit.lds_bytes / blocks, unit.lds_granule);
    if (share < used && waves_by_blocks(unit, block, share) >= waves) return share;
  }
  return 0;
}

}  // namespace

std::optional<ComputeUnit> compute_unit(std::string_view processor, unsigned wave_size,
                                        bool cu_mode) {
  const auto isa = llvm::AMDGPU::getIsaVersion(processor.substr(0, processor.find(':')));
  if (isa.Major == 0) return std::nullopt;
  ComputeUnit unit{.generation = isa.Major};
  if (isa.Major == 6) {
    unit.lds_bytes = 32 * 1024;
    unit.lds_granule = 256;
  }
  if (isa.Major == 9 && (isa.Minor >= 4 || isa.Stepping == 10)) {
    unit.waves_per_simd = 8;
    unit.vgprs = 512;
    unit.vgpr_granule = unit.descriptor_granule = 8;
    unit.agprs_share_file = true;
    if (isa.Minor == 5) {
      unit.lds_bytes = 160 * 1024;
      unit.lds_granule = 1280;
    }
  }
  if (isa.Major < 10) return unit;

  const bool first_rdna = isa.Major == 10 && isa.Minor < 3;
  const unsigned halves = wave_size == 64 ? 1 : 2;
  unit.waves_per_simd = first_rdna ? 20 : 16;
  unit.vgprs = halves * (has_large_register_file(isa) ? 768 : 512);
  unit.vgpr_granule = unit.vgprs / (first_rdna ? 128 : 64);
  unit.descriptor_granule = 4 * halves;
  if (isa.Major == 12 && isa.Minor == 5) {
    unit.descriptor_granule *= 2;
    unit.lds_bytes = 320 * 1024;
    unit.lds_granule = 2048;
  } else if (cu_mode) {
    unit.simds = 2;
  } else {
    unit.lds_bytes *= 2;
    unit.barriers *= 2;
  }
  return unit;
}

Occupancy explain_occupancy(std::string_view arch, const KernelInfo& kernel,
                            std::uint32_t dynamic_lds_bytes) {
  const unsigned wave_size = kernel.wave_size == 32 ? 32 : 64;
  const auto unit = compute_unit(arch, wave_size, kernel.cu_mode);
  if (!unit) return {};
  const BlockWaves block = block_waves(kernel, wave_size);
  const std::uint64_t lds_bytes =
      std::uint64_t{kernel.lds_bytes} +
      (dynamic_lds_bytes != 0 ? dynamic_lds_bytes : kernel.dynamic_lds_bytes);

  const unsigned by_vgprs = waves_by_vgprs(*unit, kernel.vgprs);
  const unsigned by_sgprs = waves_by_sgprs(*unit, kernel.sgprs);
  const unsigned by_lds = waves_by_blocks(*unit, block, lds_bytes);
  const unsigned by_block_size = waves_by_blocks(*unit, block, 0);
  const unsigned by_reserved = waves_by_vgprs(*unit, kernel.reserved_vgprs);
  const unsigned by_need = std::min({by_vgprs, by_sgprs, by_lds});

  Occupancy result{.waves = std::min(by_need, by_reserved), .max_waves = unit->waves_per_simd};
  if (result.waves == result.max_waves) return result;
  if (by_reserved < by_need) {
    result.limit = OccupancyLimit::waves_per_eu;
    return result;
  }
  if (by_block_size == result.waves) {
    result.limit = OccupancyLimit::block_size;
    return result;
  }

  result.limit = OccupancyLimit::lds;
  if (by_sgprs == result.waves) result.limit = OccupancyLimit::sgprs;
  if (by_vgprs == result.waves) result.limit = OccupancyLimit::vgprs;
  const unsigned next = result.waves + 1;
  result.excess_vgprs =
      excess(kernel.vgprs, unit->vgprs / unit->vgpr_granule / next * unit->vgpr_granule);
  if (by_sgprs < next) result.excess_sgprs = excess(kernel.sgprs, sgpr_steps(*unit)[10 - next]);
  result.excess_lds_bytes = excess(lds_bytes, lds_for(*unit, block, next, lds_bytes));
  return result;
}

void read_descriptor(std::string_view descriptor, std::string_view processor, KernelInfo& kernel) {
  namespace hsa = llvm::amdhsa;
  const auto unit = compute_unit(processor, kernel.wave_size, false);
  if (!unit || descriptor.size() < sizeof(hsa::kernel_descriptor_t)) return;
  const std::uint32_t resources =
      llvm::support::endian::read32le(&descriptor[hsa::COMPUTE_PGM_RSRC1_OFFSET]);
  const std::uint32_t granules = resources & hsa::COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT;
  kernel.reserved_vgprs = (granules + 1) * unit->descriptor_granule;
  kernel.cu_mode =
      unit->generation >= 10 && (resources & hsa::COMPUTE_PGM_RSRC1_GFX10_PLUS_WGP_MODE) == 0;
}

std::uint32_t waves_per_simd(std::string_view processor, const KernelInfo& kernel) {
  return explain_occupancy(processor, kernel).waves;
}

std::uint64_t resident_workgroups(std::string_view processor, KernelInfo kernel,
                                  unsigned compute_units, std::uint32_t block_size,
                                  std::uint32_t dynamic_lds_bytes) {
  const auto unit = compute_unit(processor, kernel.wave_size, kernel.cu_mode);
  if (!unit) return 0;
  const unsigned lds_bytes = std::max(kernel.lds_bytes + dynamic_lds_bytes, 1U);
  kernel.lds_bytes = 0;
  kernel.min_block_size = kernel.max_block_size = block_size;
  const unsigned waves = llvm::divideCeil(block_size, kernel.wave_size);
  // AMD's sources disagree on RDNA's granule, and too high a figure here hangs a grid barrier.
  const unsigned granule = std::max(unit->lds_granule, unit->generation >= 10 ? 1024U : 0U);
  const auto in_one_unit = std::min<std::uint64_t>(
      {waves_per_simd(processor, kernel) * unit->simds / waves, unit->barriers,
       unit->lds_bytes / llvm::alignTo(lds_bytes, granule)});
  const bool is_paired = unit->generation >= 10 && !kernel.cu_mode;
  return in_one_unit * (compute_units / (is_paired ? 2 : 1));
}

LaunchLimits launch_limits(std::string_view processor, unsigned wave_size) {
  // A workgroup reaches one compute unit's LDS, also where two units are paired.
  const ComputeUnit unit = compute_unit(processor, 64, /*cu_mode=*/true).value_or(ComputeUnit{});
  // A wave's scratch is counted in a field of 13, 15 or 18 bits.
  const std::uint32_t wave_bytes = unit.generation >= 12   ? ((1U << 18U) - 1) * 256
                                   : unit.generation == 11 ? ((1U << 15U) - 1) * 256
                                                           : ((1U << 13U) - 1) * 1024;
  return {.lds_bytes = unit.lds_bytes,
          .stack_bytes = wave_bytes / std::max(wave_size, 32U),
          .grid_y_and_z = unit.generation >= 12 ? UINT16_MAX : UINT32_MAX};
}

std::string_view to_string(OccupancyLimit limit) {
  switch (limit) {
  case OccupancyLimit::none: break;
  case OccupancyLimit::vgprs: return "vgprs";
  case OccupancyLimit::sgprs: return "sgprs";
  case OccupancyLimit::lds: return "lds";
  case OccupancyLimit::block_size: return "block_size";
  case OccupancyLimit::waves_per_eu: return "waves_per_eu";
  }
  return "none";
}

}  // namespace wavejit
