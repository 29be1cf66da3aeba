// Sequences of instructions that AMD's GPUs get wrong. The rules are stated on decoded code, and
// share nothing with the mends that keep the compiler from breaking them.
#pragma once

#include "emulator/isa/instruction.h"

#include <atomic>
#include <mutex>
#include <span>
#include <unordered_map>

namespace wavejit::emulator::isa {

/// Whether the GPU applies DPP to the second source of this instruction, and not to the first.
bool swaps_sources(StringRef mnemonic, const Gpu& gpu);

/// Makes each instruction that breaks a rule fail in a wave that `checks_hazards`.
void mark_hazards(std::span<Instruction> code, const Gpu& gpu);

/// The words of global memory that a launch has written, of which the scalar cache may hold an old
/// value. Thread-safe.
class WrittenWords {
public:
  static constexpr unsigned page_bytes = 4096;
  using Page = std::array<std::atomic<u64>, page_bytes / 4 / 64>;

  Page& page_of(u64 address) {
    const std::scoped_lock lock(mutex_);
    return pages_[address / page_bytes];
  }

private:
  std::mutex mutex_;
  std::unordered_map<u64, Page> pages_;
};

}  // namespace wavejit::emulator::isa
