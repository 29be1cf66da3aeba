#pragma once

#include <array>
#include <cstdint>

namespace wavejit::emulator {

/// Asks the operating system whether memory can be touched, with no signal handler. It remembers
/// what it was told, so it must not outlive a launch.
class HostPages {
public:
  /// `size` is above zero.
  [[nodiscard]] bool allow(std::uintptr_t address, std::uint64_t size, bool writes);

private:
  struct Known {
    std::uintptr_t page = UINTPTR_MAX;
    bool writable = false;
  };
  std::array<Known, 251> known_;  // a prime, since large arrays lie a power of two apart
};

}  // namespace wavejit::emulator
