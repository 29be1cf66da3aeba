#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wavejit {

/// One slot of a kernel's argument block.
struct ArgumentInfo {
  std::string name;  ///< Empty if the frontend gave none.
  /// The metadata's `.value_kind`: `by_value`, `global_buffer`, `hidden_block_count_x` and so on.
  std::string kind;
  /// The IR type, such as `i32`, `float`, `ptr` or `{ i32, float }`. Empty for a hidden argument,
  /// and in code objects that wavejit did not make.
  std::string type;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t pointee_alignment = 0;  ///< Of a `dynamic_shared_pointer`.

  /// What the kernel was specialised for. A launch that breaks any of these is refused.
  std::optional<std::uint64_t> fixed_bits;  ///< The value, as it lies in the argument block.
  std::uint32_t alignment = 0;              ///< Of a pointer; 0 if none is assumed.
  bool no_alias = false;

  bool operator==(const ArgumentInfo&) const = default;
};

/// A kernel's figures, as its code object's metadata note states them.
struct KernelInfo {
  std::string name;
  std::uint32_t vgprs = 0;
  std::uint32_t agprs = 0;
  std::uint32_t sgprs = 0;
  std::uint32_t vgpr_spills = 0;
  std::uint32_t sgpr_spills = 0;
  std::uint32_t scratch_bytes = 0;  ///< Per lane.
  bool dynamic_stack = false;
  std::uint32_t lds_bytes = 0;  ///< Static LDS alone.
  std::uint32_t occupancy = 0;  ///< Waves per SIMD; 0 for a GPU that LLVM does not know.
  std::uint32_t wave_size = 0;
  std::uint32_t max_block_size = 0;
  std::optional<std::array<std::uint32_t, 3>> required_block;
  std::uint64_t code_bytes = 0;  ///< The kernel's own code, without what it calls.
  std::uint32_t kernarg_bytes = 0;
  std::uint32_t kernarg_alignment = 0;
  std::vector<ArgumentInfo> arguments;         ///< What a caller passes.
  std::vector<ArgumentInfo> hidden_arguments;  ///< What the runtime fills in.

  /// What else decides the occupancy; see `explain_occupancy`.
  std::uint32_t min_block_size = 1;     ///< Always 1 in code objects that wavejit did not make.
  std::uint32_t reserved_vgprs = 0;     ///< What the descriptor asks for: `vgprs` or more.
  bool cu_mode = false;                 ///< A block stays on one half of a workgroup processor.
  std::uint32_t dynamic_lds_bytes = 0;  ///< Only from `CodeObject::with_dynamic_lds`.

  /// What the spill policy judges. SGPRs spilled into VGPR lanes cost no memory and do not count.
  [[nodiscard]] bool uses_stack() const { return scratch_bytes != 0 || dynamic_stack; }

  bool operator==(const KernelInfo&) const = default;
};

/// A variable that the host can look up in a loaded module.
struct GlobalInfo {
  std::string name;
  std::uint64_t size = 0;

  bool operator==(const GlobalInfo&) const = default;
};

}  // namespace wavejit
