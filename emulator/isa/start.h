// The registers that a wave starts with, as its kernel's descriptor asks for them.
#pragma once

#include "emulator/isa/instruction.h"

#include <llvm/Support/AMDHSAKernelDescriptor.h>

#include <span>

namespace wavejit::emulator::isa {

using Descriptor = llvm::amdhsa::kernel_descriptor_t;

/// What the launch gives to each of its waves.
struct WaveInputs {
  const void* dispatch_packet;
  const void* queue;
  std::span<const std::byte> arguments;
  u64 dispatch_id;
  std::array<u32, 3> block;
  u32 scratch_bytes;
};

class WaveStart {
public:
  WaveStart(const Descriptor& descriptor, const Gpu& gpu, const WaveInputs& inputs);

  static unsigned wave_size(const Descriptor& descriptor, unsigned generation);
  /// From the descriptor to the first instruction that runs.
  static i64 entry_offset(const Descriptor& descriptor);

  /// Every register that the descriptor does not ask for holds garbage.
  void start(Wave& wave, const std::array<u32, 3>& workgroup) const;

  unsigned vgprs;
  unsigned agprs = 0;

private:
  std::array<u32, scalar::count> scalars_;
  std::array<u32, 3> block_;
  std::array<std::optional<unsigned>, 3> workgroup_registers_;
  std::optional<unsigned> info_register_;
  unsigned generation_;
  u32 mode_;
  std::vector<u32> item_ids_;
};

}  // namespace wavejit::emulator::isa
