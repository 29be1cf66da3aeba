#pragma once

#include "emulator/isa/instruction.h"
#include "emulator/isa/memory.h"

namespace wavejit::emulator::isa {

/// The upper bits of the base in the resource that gfx90a reaches its scratch memory through.
inline constexpr u32 scratch_resource_mark = 0xffff;

/// The four scalar registers that describe a buffer.
class BufferResource {
public:
  BufferResource(const Wave& wave, const Operand& registers, unsigned generation)
      : base_(wave.pair(registers.first) & 0xffff'ffff'ffff),
        stride_(wave.scalars[registers.first + 1] >> 16),
        records_(wave.scalars[registers.first + 2]), flags_(wave.scalars[registers.first + 3]),
        generation_(generation) {}

  /// `access.address` is the sum of the lane's offset and the instruction's.
  Reach locate(const Wave& wave, Access access, std::optional<u32> index, u32 scalar_offset) const;
  [[nodiscard]] Reach locate_constant(const Wave& wave, u32 offset, unsigned size) const;

private:
  [[nodiscard]] u64 stride() const { return stride_ & 0x3fff; }
  [[nodiscard]] bool is_bound() const;
  [[nodiscard]] i64 limit(std::optional<u32> index) const;

  u64 base_;
  u32 stride_;  // with the swizzle controls above it
  u32 records_;
  u32 flags_;
  unsigned generation_;
};

}  // namespace wavejit::emulator::isa
