#include "emulator/check/allocations.h"

#include <cstdlib>
#include <new>

namespace wavejit::emulator {

Allocations::~Allocations() {
  for (const auto& block : blocks_) std::free(reinterpret_cast<void*>(block.first));
}

void* Allocations::allocate(std::size_t size, std::size_t alignment) noexcept {
  // The spare bytes keep a short overrun out of the next block, and out of the heap's own records.
  constexpr std::size_t spare = 256;
  void* data = nullptr;
  if (size > PTRDIFF_MAX - spare || posix_memalign(&data, alignment, size + spare) != 0)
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

std::shared_ptr<void> Allocations::adopt(void* data, std::size_t size) {
  std::unique_lock lock(adopted_->mutex);
  const auto block = adopted_->blocks.emplace(reinterpret_cast<std::uintptr_t>(data), size);
  lock.unlock();
  return {data, [adopted = adopted_, block](void*) {
            const std::scoped_lock erasing(adopted->mutex);
            adopted->blocks.erase(block);
          }};
}

std::optional<Region> Allocations::before(std::uintptr_t address) const {
  std::optional<Region> found;
  if (const std::scoped_lock lock(mutex_); !blocks_.empty() && blocks_.begin()->first <= address) {
    const auto& [start, size] = *std::prev(blocks_.upper_bound(address));
    found = Region{start, size, "a buffer"};
    if (found->holds(address, 1)) return found;
  }
  // Of those that start early enough, the one that reaches furthest.
  const std::scoped_lock lock(adopted_->mutex);
  for (const auto& [start, size] : adopted_->blocks) {
    if (start > address) break;
    if (!found || start + size > found->start + found->size)
      found = Region{start, size, "a buffer"};
  }
  return found;
}

std::vector<Region> Allocations::all() const {
  std::vector<Region> regions;
  const auto add = [&](ForkSafeMutex& mutex, const auto& blocks) {
    const std::scoped_lock lock(mutex);
    for (const auto& [start, size] : blocks) regions.push_back({start, size});
  };
  add(mutex_, blocks_);
  add(adopted_->mutex, adopted_->blocks);
  return regions;
}

}  // namespace wavejit::emulator
