#pragma once

#include "emulator/check/finding.h"
#include "emulator/isa/syntax.h"
#include "emulator/isa/waits.h"

#include <bit>

namespace wavejit::emulator::isa {

class Memory;

/// A vector register has room for 64 lanes in either wave size, and the next one follows it.
inline constexpr unsigned row = 64;

/// The fields of the MODE register.
namespace mode {
inline constexpr u32 rounding = 0xf;  ///< Two bits for f32, then two for the other types.
inline constexpr u32 f32_denormal_inputs = 1 << 4;
inline constexpr u32 f32_denormal_outputs = 1 << 5;
inline constexpr u32 other_denormal_inputs = 1 << 6;
inline constexpr u32 other_denormal_outputs = 1 << 7;
inline constexpr u32 clamps_nans = 1 << 8;
inline constexpr u32 ieee = 1 << 9;
inline constexpr u32 saturates_halves = 1 << 23;
inline constexpr u32 indexes_registers = 1 << 27;
}  // namespace mode

/// The upper words of the flat addresses of LDS and of scratch. No host memory lies there.
inline constexpr u32 shared_aperture = 0x10000;
inline constexpr u32 private_aperture = 0x20000;

/// What an instruction asks of the workgroup that runs it.
enum class Request : std::uint8_t {
  none,
  branch,  ///< To the instruction's own target.
  jump,    ///< To `Wave::target`.
  barrier,
  signal,
  signal_and_ask,  ///< SCC says whether it was the first.
  wait_for_signals,
  sleep,
  trap,
  end,
};

struct Wave {
  std::array<u32, scalar::count> scalars{};
  u32* vectors = nullptr;
  u32 mode = 0;
  unsigned lanes = 64;
  Request request = Request::none;
  u32 place = 0;  ///< Of the instruction that is running.
  u64 target = 0;

  unsigned index = 0;
  std::byte* scratch = nullptr;  ///< `scratch_bytes` for each lane.
  u32 scratch_bytes = 0;
  bool rough = false;
  bool has_dynamic_stack = false;
  bool checks_waits = true;
  bool checks_hazards = false;
  bool has_loaded = false;  ///< From global memory, since other waves last ran.
  bool has_acquired =
      false;        ///< It has invalidated the vector caches, and not the scalar one since.
  u64 watched = 0;  ///< A hash of what it has read that others may change, since it branched back.
  Memory* memory = nullptr;
  Waits waits;

  [[nodiscard]] u32* vector(unsigned number) const { return vectors + number * row; }
  [[nodiscard]] u64 all_lanes() const { return ~u64{0} >> (64 - lanes); }
  [[nodiscard]] u64 pair(unsigned first) const {
    return scalars[first] | u64{scalars[first + 1]} << 32;
  }
  [[nodiscard]] u64 exec() const { return pair(scalar::exec) & all_lanes(); }
  [[nodiscard]] bool scc() const { return scalars[scalar::scc] != 0; }
  void set_scc(bool value) { scalars[scalar::scc] = value; }

  /// Of a scalar register, a pair of them or a constant.
  [[nodiscard]] u64 read(const Operand& operand) const {
    if (operand.kind != Operand::Kind::scalar) return operand.bits;
    return operand.count == 1 ? scalars[operand.first] : pair(operand.first);
  }
  [[nodiscard]] u32 read_word(const Operand& operand, unsigned lane, unsigned word = 0) const {
    if (operand.is_vector()) return vector(operand.first + word)[lane];
    return operand.kind == Operand::Kind::scalar ? scalars[operand.first + word]
                                                 : operand.bits >> word * 32;
  }
  [[nodiscard]] u64 read_wide(const Operand& operand, unsigned lane) const {
    return read_word(operand, lane) |
           (operand.count > 1 ? u64{read_word(operand, lane, 1)} << 32 : 0);
  }
  void write(const Operand& operand, u64 value) {
    if (operand.kind != Operand::Kind::scalar) return;
    scalars[operand.first] = value;
    if (operand.count > 1) scalars[operand.first + 1] = value >> 32;
  }

  [[nodiscard]] u32 item(unsigned lane) const { return index * lanes + lane; }
  [[nodiscard]] u32 leading_item() const { return item(std::countr_zero(exec()) % 64); }
  /// Ends the launch. Without a lane, it blames the first active one.
  [[noreturn]] void fail(FindingKind kind, std::string text,
                         std::optional<unsigned> lane = {}) const {
    throw Finding{kind, lane ? item(*lane) : leading_item(), place, std::move(text)};
  }
  void require_all_lanes(const std::string& what) const {
    if (exec() != all_lanes())
      fail(FindingKind::partial_wave, "a " + what + " needs all " + std::to_string(lanes) +
                                          " lanes of a wave, and only " +
                                          std::to_string(std::popcount(exec())) + " reached it");
  }
};

template <class Action>
void for_each_lane(u64 lanes, const Action& action) {
  for (; lanes != 0; lanes &= lanes - 1) action(static_cast<unsigned>(std::countr_zero(lanes)));
}

}  // namespace wavejit::emulator::isa
