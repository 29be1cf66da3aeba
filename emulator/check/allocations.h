#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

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

/// The device's heap, and the memory that it has adopted. It knows the extent of each block.
/// Thread-safe.
class Allocations {
public:
  Allocations() = default;
  Allocations(const Allocations&) = delete;
  Allocations& operator=(const Allocations&) = delete;
  ~Allocations();

  /// Null if there is no room.
  void* allocate(std::size_t size, std::size_t alignment = 256) noexcept;
  /// False if `data` is not the start of a block.
  bool release(void* data) noexcept;
  /// Counts the caller's memory as a block while the result lives, which may be longer than this.
  [[nodiscard]] std::shared_ptr<void> adopt(void* data, std::size_t size);
  /// A block that holds `address`, or else the one that starts nearest below it.
  [[nodiscard]] std::optional<Region> before(std::uintptr_t address) const;
  [[nodiscard]] std::vector<Region> all() const;

private:
  /// These may overlap.
  struct Adopted {
    ForkSafeMutex mutex;
    std::multimap<std::uintptr_t, std::size_t> blocks;
  };

  std::shared_ptr<Adopted> adopted_ = std::make_shared<Adopted>();
  mutable ForkSafeMutex mutex_;
  std::map<std::uintptr_t, std::size_t> blocks_;
};

}  // namespace wavejit::emulator
