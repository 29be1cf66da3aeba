// What generated host code and the runtime that it calls agree on.
#pragma once

#include "emulator/check/access.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

namespace wavejit::emulator {

class Workgroup;

/// A flat pointer this close after `Group::lds` points into LDS.
inline constexpr std::uint32_t lds_window_bytes = 4 << 20;
/// The size of `Group::zeros` and `Group::sink`.
inline constexpr std::uint32_t spare_bytes = 64 << 10;

/// The first argument of every generated function. The kernel's arguments follow it in memory.
struct alignas(256) Group {
  Workgroup* workgroup;
  std::byte* lds;
  const std::byte* zeros;  ///< What a load reads when the hardware would find it out of range.
  std::byte* sink;         ///< Where such a store goes.
  std::array<std::uint32_t, 3> id;
  std::array<std::uint32_t, 3> block;
  std::uint32_t static_lds_bytes;
  std::uint32_t lds_bytes;
  std::uint32_t stack_bytes;
  std::uint32_t stack_reserve;  ///< A call needs this much of the stack left.
  std::uint64_t dispatch_id;
  std::uint64_t dynamic_stack_bytes;  ///< The most that one variable-sized array may take.
  std::uint32_t steps;           ///< Counts loop iterations and calls, for `steps_between_pauses`.
  std::uint32_t* grid_arrivals;  ///< Null unless the launch is cooperative.

  // These belong to the lane that is running.
  std::byte* stack;      ///< The low end. A private pointer is an offset from here.
  std::uint32_t* kept;   ///< Values that other lanes may read while this one is inactive.
  std::uint32_t mode;    ///< The MODE register of its wave.
  std::uint64_t result;  ///< Of the site that it has just left.

  alignas(64) std::array<std::byte, 64> dispatch_packet;
  alignas(64) std::array<std::byte, 256> hidden_arguments;
};

/// How many bytes from a pointer argument on may be accessed with no further check. One for each
/// of a kernel's arguments lies at `KernelPlan::extents_offset`.
struct Extent {
  std::uint64_t readable = 0;
  std::uint64_t writable = 0;
};

/// So often a kernel asks whether it must stop. A power of two.
inline constexpr std::uint32_t steps_between_pauses = 4096;

/// Runs a whole workgroup, or with fibers the one work-item that is named.
using Entry = void (*)(Group*, std::uint32_t x, std::uint32_t y, std::uint32_t z);

inline constexpr std::uint32_t mode_rounding_bits = 0xf;
inline constexpr std::uint32_t mode_saturate_bit = 1 << 23;  // FP16_OVFL

/// What a wave does at a site. The comments list `Site::immediates`, then each lane's operands.
enum class WaveOp : std::uint8_t {
  converge,  // nothing but wait for the other lanes
  poll,      // lets the other waves run
  end,
  barrier,  // whether it leads straight to a trap
  barrier_signal,
  barrier_wait,
  set_mode,     // mask; bits
  ballot,       // ; condition
  first_lane,   // ; value
  read_lane,    // ; value, lane
  gather,       // lanes in reach; value, lane
  scatter,      // lanes in reach; value, lane
  swizzle,      // pattern; value
  dpp,          // control, row mask, bank mask, bound control; value, old
  dpp8,         // selectors; value
  permute_row,  // row xor, fetch inactive, bound control, per lane; value, old, selectors
  swap_halves,  // ; value
  swap_rows,    // lane xor, fetch inactive, bound control; both values
  reduce,       // Reduction, bits; value
  transpose,    // bits in an element; value
  matrix,       // see MatrixSite; the address of MatrixOperands
};

enum class Reduction : std::uint8_t {
  add,
  sub,
  min,
  max,
  umin,
  umax,
  bit_and,
  bit_or,
  bit_xor,
  fadd,
  fsub,
  fmin,
  fmax,
};

/// A point where a lane waits for the rest of its wave. Of the sites where lanes wait, the one with
/// the lowest index goes first, which makes them reconverge as they do on a GPU.
struct Site {
  static constexpr std::uint32_t not_kept = ~0U;

  WaveOp op = WaveOp::converge;
  std::array<std::uint32_t, 7> immediates{};
  std::uint32_t kept = not_kept;  ///< Where `Group::kept` holds the value of an inactive lane.
  std::uint32_t place = 0;        ///< An index into `ModulePlan::places`.

  template <class Self>
  static auto fields(Self& self) {
    return std::tie(self.op, self.immediates, self.kept, self.place);
  }
};

enum class Fault : std::uint8_t {
  trap,
  unreachable,
  stack_overflow,
  wild_call,
  swizzled_buffer,
  grid_barrier,
};

}  // namespace wavejit::emulator
