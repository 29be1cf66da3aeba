// How loads, stores and atomics move data between registers and memory, whatever its kind. A
// `locate` function takes a wave and an `Access` with no address, and returns its `Reach`.
#pragma once

#include "emulator/isa/instruction.h"
#include "emulator/isa/memory.h"

#include <cstring>

namespace wavejit::emulator::isa {

/// What one lane moves.
struct Shape {
  unsigned bytes = 0;
  bool is_signed = false;
  Operand::Half half = Operand::Half::both;  ///< A load leaves the other half as it was.
};

/// From the words of a mnemonic, such as `ubyte_d16_hi` or `b128`. Nothing if any is unknown.
std::optional<Shape> read_shape(StringRef words);

struct Atomic {
  /// From the old value, the operand and a second operand, to the new value.
  u64 (*update)(u64, u64, u64) = nullptr;
  unsigned bytes = 4;
  bool takes_two = false;
  /// From the two operands to `Access::spared`. Null unless narrow atomics are made of this one.
  u32 (*spared)(u32, u32) = nullptr;
};

/// From a name such as `smin_x2` or `pk_add_f16`.
std::optional<Atomic> find_atomic(StringRef name);
/// Returns the old value.
u64 apply(const Atomic& atomic, std::byte* data, u64 operand, u64 second);

/// Up to four registers of one lane.
struct alignas(16) Words {
  std::array<u32, 4> words{};

  std::byte* bytes() { return reinterpret_cast<std::byte*>(words.data()); }
  [[nodiscard]] u64 pair(unsigned first = 0) const {
    return words[first] | u64{words[first + 1]} << 32;
  }
};

/// In one piece, since an atomic load or store is an ordinary instruction.
inline void copy_whole(std::byte* to, const std::byte* from, unsigned size) {
  switch (size) {
  case 0: break;
  case 2: std::memcpy(to, from, 2); break;
  case 4: std::memcpy(to, from, 4); break;
  case 8: std::memcpy(to, from, 8); break;
  case 16: std::memcpy(to, from, 16); break;
  default: std::memcpy(to, from, size);
  }
}

inline Words read_memory(const Reach& reach) {
  Words value;
  copy_whole(value.bytes(), reach.data, reach.size);
  return value;
}

inline Words read_registers(const Wave& wave, const Operand& from, const Shape& shape,
                            unsigned lane) {
  Words value;
  for (unsigned word = 0; word * 4 < shape.bytes; ++word)
    value.words[word] = wave.vector(from.first + word)[lane];
  if (shape.half == Operand::Half::high) value.words[0] >>= 16;
  return value;
}

inline void write_registers(Wave& wave, unsigned first, const Shape& shape, unsigned lane,
                            Words value) {
  u32& low = value.words[0];
  if (shape.is_signed)
    low =
        shape.bytes == 1 ? i32{static_cast<std::int8_t>(low)} : i32{static_cast<std::int16_t>(low)};
  const u32 old = wave.vector(first)[lane];
  if (shape.half == Operand::Half::low) low = (old & 0xffff0000) | (low & 0xffff);
  if (shape.half == Operand::Half::high) low = (old & 0xffff) | low << 16;
  for (unsigned word = 0; word * 4 < shape.bytes; ++word)
    wave.vector(first + word)[lane] = value.words[word];
}

/// What an instruction tells the wave's counters.
struct Traffic {
  std::optional<Counter> counter;  ///< Unset for a store that has a counter of its own.
  bool is_flat = false;            ///< It counts as an LDS operation too.
  Span result{Operand()};
  bool reads_global = false;

  /// Before the access. Fails if another kind of load is still writing the result's registers.
  void issue(Wave& wave) const;
};

/// Takes the destination off the registers that the instruction must not find on their way.
Traffic loading(const Binding& binding, Counter counter, Operand destination,
                Operand::Half half = Operand::Half::both);

/// Lets the workgroup see whether a loop reads the same again, as one that waits does.
inline void watch(Wave& wave, const Reach& reach, u64 value) {
  wave.watched = (wave.watched * 31 +
                  (reinterpret_cast<std::uintptr_t>(reach.data) ^ value * 0x9e3779b97f4a7c15)) |
                 1;
}

template <class Locate>
Action load(Traffic traffic, Operand to, Shape shape, u32 kind, Locate locate) {
  return [=](Wave& wave) {
    traffic.issue(wave);
    for_each_lane(wave.exec(), [&](unsigned lane) {
      const Reach reach = locate(wave, Access{lane, 0, shape.bytes, access::read | kind});
      const Words value = read_memory(reach);
      if (kind != 0) watch(wave, reach, value.pair());
      write_registers(wave, to.first, shape, lane, value);
    });
  };
}

template <class Locate>
Action store(Traffic traffic, Operand from, Shape shape, u32 kind, Locate locate) {
  return [=](Wave& wave) {
    traffic.issue(wave);
    for_each_lane(wave.exec(), [&](unsigned lane) {
      Words value = read_registers(wave, from, shape, lane);
      const Reach reach =
          locate(wave, Access{lane, 0, shape.bytes, access::write | kind, value.bytes()});
      copy_whole(reach.data, value.bytes(), reach.size);
    });
  };
}

/// Machine code does not say which atomics release, so the race checks take it that all do.
template <class Locate>
Action update(Traffic traffic, Atomic atomic, Operand to, Operand operand, Operand second,
              Locate locate) {
  const u32 kind = access::read | access::write | access::atomic | access::release |
                   (to.is_vector() ? 0 : access::unused);
  return [=, shape = Shape{atomic.bytes}](Wave& wave) {
    traffic.issue(wave);
    for_each_lane(wave.exec(), [&](unsigned lane) {
      const u64 a = read_registers(wave, operand, shape, lane).pair();
      const u64 b = read_registers(wave, second, shape, lane).pair();
      const u32 spared = atomic.spared != nullptr ? atomic.spared(a, b) : 0;
      const Reach reach = locate(wave, Access{lane, 0, atomic.bytes, kind, nullptr, spared});
      u64 old = 0;
      if (reach.size == atomic.bytes) {
        if (reinterpret_cast<std::uintptr_t>(reach.data) % atomic.bytes != 0)
          wave.fail(FindingKind::out_of_bounds, "an atomic access is not aligned to its size",
                    lane);
        old = apply(atomic, reach.data, a, b);
      }
      if (!to.is_vector()) return;
      watch(wave, reach, old);
      write_registers(wave, to.first, shape, lane,
                      {{static_cast<u32>(old), static_cast<u32>(old >> 32)}});
    });
  };
}

}  // namespace wavejit::emulator::isa
