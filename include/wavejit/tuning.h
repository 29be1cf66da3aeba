#pragma once

#include <wavejit/code_object.h>
#include <wavejit/export.h>
#include <wavejit/kernel_info.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace wavejit {

/// The goal of LLVM's instruction scheduler.
enum class Scheduling {
  max_occupancy,  ///< LLVM's default.
  max_ilp,
  max_memory_clause,
  iterative_ilp,
  iterative_min_registers,
  iterative_max_occupancy,
};

/// What the caller promises about one argument, at every launch.
struct ArgumentFacts {
  /// A scalar's value, as a number that the kernel's signature gives its type.
  std::optional<std::string> value{};
  /// A pointer's alignment in bytes: a power of two.
  std::optional<unsigned> alignment{};
  /// No other argument points into this pointer's buffer.
  bool no_alias = false;

  bool operator==(const ArgumentFacts&) const = default;
};

/// How to compile one kernel. An unset field leaves what the IR says.
struct WAVEJIT_API KernelOptions {
  /// In place of `CompileOptions::interleave`, and obeyed like it.
  std::optional<unsigned> interleave{};
  std::optional<Scheduling> scheduling{};
  /// The occupancy that the register allocator must leave room for.
  std::optional<unsigned> min_waves_per_eu{};
  /// The occupancy beyond which it need not save registers. No more waves than this will run.
  std::optional<unsigned> max_waves_per_eu{};
  /// The most work-items in a block. A smaller block leaves more registers to each.
  std::optional<unsigned> max_block_size{};
  /// A `max_block_size` that `SpillPolicy::retry` sets only if that saves scratch.
  std::optional<unsigned> retry_block_size{};
  /// A bound on `KernelInfo::vgprs`, which counts AGPRs too where they share a register file.
  std::optional<unsigned> max_vgprs{};
  std::optional<unsigned> max_sgprs{};
  /// Whether `float` denormals become zero.
  std::optional<bool> flush_denormals{};
  /// True allows every fast-math rewrite. False forbids them all, fused multiply-adds included.
  std::optional<bool> fast_math{};

  /// Specialises the kernel for exactly this block.
  std::optional<std::array<std::uint32_t, 3>> block{};
  /// Specialises the kernel for facts about its arguments, by position from 0. A launch still
  /// passes every argument, and is refused if one breaks a fact.
  std::map<unsigned, ArgumentFacts> arguments{};

  /// Fixes the scalar argument at `position`.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void fix(unsigned position, Number value) {
    if constexpr (std::is_floating_point_v<Number>) {
      std::array<char, 32> text{};
      char* end = std::to_chars(text.begin(), text.end(), static_cast<double>(value)).ptr;
      arguments[position].value.emplace(text.data(), end);
    } else {
      arguments[position].value = std::to_string(value);
    }
  }

  /// Sets one option from text, such as `max-vgprs` to `64`, or `arg3` to `1024`.
  /// Throws an `OptionError` that says what is accepted.
  void set(std::string_view name, std::string_view value);

  bool operator==(const KernelOptions&) const = default;
};

/// What keeps a kernel from having more waves on each SIMD.
enum class OccupancyLimit {
  none,  ///< It has all that the GPU offers.
  vgprs,
  sgprs,
  lds,
  block_size,
  waves_per_eu,  ///< The kernel's own upper bound.
};

WAVEJIT_API std::string_view to_string(OccupancyLimit limit);

struct Occupancy {
  std::uint32_t waves = 0;      ///< Per SIMD; 0 for a GPU that LLVM does not know.
  std::uint32_t max_waves = 0;  ///< The GPU's own bound.
  OccupancyLimit limit = OccupancyLimit::none;
  /// What must go, all together, to gain a wave. All are 0 if no saving would gain one.
  std::uint32_t excess_vgprs = 0;
  std::uint32_t excess_sgprs = 0;
  std::uint32_t excess_lds_bytes = 0;

  bool operator==(const Occupancy&) const = default;
};

/// Explains `kernel.occupancy`, or what it becomes when a launch adds dynamic LDS.
/// `arch` is a target id, such as `CodeObject::arch()`.
WAVEJIT_API Occupancy explain_occupancy(std::string_view arch, const KernelInfo& kernel,
                                        std::uint32_t dynamic_lds_bytes = 0);

/// The machine code of one kernel or, with no name, of every function. Throws an `OptionError` for
/// an unknown kernel, or a GPU before gfx8.
WAVEJIT_API std::string disassemble(const CodeObject& code, std::string_view kernel = {});

/// An aligned table of what differs between the kernels of two code objects, matched by name.
WAVEJIT_API std::string compare(const CodeObject& before, const CodeObject& after,
                                bool colour = false);

}  // namespace wavejit
