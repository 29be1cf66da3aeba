#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "support/fork_gate.h"

namespace wavejit::emulator {

/// Memory that a kernel may use.
struct Region {
  std::uintptr_t start = 0;
  std::uint64_t size = 0;
  std::string name;  ///< For reports, such as "argument 2".
  bool writable = true;

  [[nodiscard]] bool holds(std::uintptr_t address, std::uint64_t bytes) const {
    return address - start <= size && bytes <= size - (address - start);
  }
};

inline Region region_of(const void* start, std::size_t size, std::string name,
                        bool writable = true) {
  return {reinterpret_cast<std::uintptr_t>(start), size, std::move(name), writable};
}

/// The device's heap, which knows the extent of each block. Thread-safe.
class Allocations {
public:
  Allocations() = default;
  Allocations(const Allocations&) = delete;
  Allocations& operator=(const Allocations&) = delete;
  ~Allocations();

  /// Aligned to 256 bytes. Null if there is no room.
  void* allocate(std::size_t size) noexcept;
  /// False if `data` is not the start of a block.
  bool release(void* data) noexcept;
  /// The block that starts nearest below `address`, or at it.
  [[nodiscard]] std::optional<Region> before(std::uintptr_t address) const;

private:
  mutable ForkSafeMutex mutex_;
  std::map<std::uintptr_t, std::size_t> blocks_;
};

}  // namespace wavejit::emulator
