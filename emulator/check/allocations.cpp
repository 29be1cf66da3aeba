#include "emulator/check/allocations.h"

#include <cstdlib>
#include <new>

namespace wavejit::emulator {
namespace {

constexpr std::size_t alignment = 256;

}  // namespace

Allocations::~Allocations() {
  for (const auto& block : blocks_) std::free(reinterpret_cast<void*>(block.first));
}

void* Allocations::allocate(std::size_t size) noexcept {
  // The spare bytes keep a short overrun out of the next block, and out of the heap's own records.
  void* data = nullptr;
  if (size > PTRDIFF_MAX - alignment || posix_memalign(&data, alignment, size + alignment) != 0)
    return nullptr;
  try {
    const std::scoped_lock lock(mutex_);
    blocks_.emplace(reinterpret_cast<std::uintptr_t>(data), size);
    return data;
  } catch (const std::bad_alloc&) {
    std::free(data);
    return nullptr;
  }
}

bool Allocations::release(void* data) noexcept {
  {
    const std::scoped_lock lock(mutex_);
    if (blocks_.erase(reinterpret_cast<std::uintptr_t>(data)) == 0) return false;
  }
  std::free(data);
  return true;
}

std::optional<Region> Allocations::before(std::uintptr_t address) const {
  const std::scoped_lock lock(mutex_);
  auto block = blocks_.upper_bound(address);
  if (block == blocks_.begin()) return {};
  --block;
  return Region{block->first, block->second, "a buffer"};
}

}  // namespace wavejit::emulator
