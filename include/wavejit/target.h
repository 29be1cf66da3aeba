#pragma once

#include <wavejit/code_object.h>
#include <wavejit/export.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

/// What a frontend must know of a GPU before it writes IR for it.
struct Target {
  std::string arch;  ///< The target id.
  std::string triple;
  std::string data_layout;
  std::uint32_t wave_size = 0;  ///< The default.
  std::vector<std::uint32_t> wave_sizes;
  std::uint32_t lds_bytes = 0;  ///< The most for one workgroup.
  /// For one lane. Like `KernelInfo::vgprs`, it counts AGPRs too where they share a register file.
  std::uint32_t max_vgprs = 0;
  std::uint32_t max_agprs = 0;
  std::uint32_t max_sgprs = 0;  ///< Those that code can name, so without VCC and the like.
  std::uint32_t max_block_size = 0;
  std::uint32_t max_occupancy = 0;  ///< Waves per SIMD.
  /// As clang names them, such as `mai-insts`. Sorted.
  std::vector<std::string> features;

  bool operator==(const Target&) const = default;
};

/// Every GPU that wavejit compiles for, generic targets included. It needs no device.
WAVEJIT_API std::vector<Target> targets();

/// Takes a target id, such as `gfx90a:xnack-`. Throws `OptionError` for an unknown one.
WAVEJIT_API Target find_target(std::string_view arch);

}  // namespace wavejit
