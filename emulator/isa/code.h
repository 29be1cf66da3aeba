#pragma once

#include "emulator/isa/image.h"
#include "emulator/isa/instruction.h"
#include "support/fork_gate.h"

#include <map>

namespace wavejit::emulator::isa {

/// A module's instructions for one wave size. A function is decoded when a wave first enters it.
/// Thread-safe.
class Code {
public:
  Code(const Image& image, Gpu gpu) : image_(image), gpu_(std::move(gpu)) {}

  [[nodiscard]] const Gpu& gpu() const { return gpu_; }
  /// The instruction at this offset, and those after it in its function. Empty if none starts
  /// there.
  std::span<const Instruction> from(u64 offset);

private:
  [[nodiscard]] std::vector<Instruction> decode(std::span<const std::byte> bytes) const;

  const Image& image_;
  Gpu gpu_;
  ForkSafeMutex mutex_;
  std::map<const std::byte*, std::vector<Instruction>> functions_;
  std::map<u64, std::span<const Instruction>> entries_;
};

}  // namespace wavejit::emulator::isa
