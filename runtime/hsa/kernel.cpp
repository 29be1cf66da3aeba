#include "runtime/hsa/kernel.h"

#include "runtime/hsa/stream.h"

#include <algorithm>
#include <cstring>
#include <thread>

namespace wavejit::hsa {
namespace {

/// Per lane, for a kernel whose stack depth the compiler could not bound.
constexpr std::uint32_t dynamic_stack_bytes = 4096;
/// The GPU may fetch arguments a whole cache line at a time.
constexpr std::size_t least_alignment = 64;

std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

}  // namespace

KernargSlots::KernargSlots(const Agent& agent, const QueuePool& queues, std::size_t size,
                           std::size_t alignment)
    : api_(*agent.api), queues_(queues),
      stride_(round_up(std::max(size, std::size_t{1}), alignment)) {
  const std::size_t total = slot_count * stride_ + alignment;
  api_.check(api_.amd_memory_pool_allocate(agent.kernarg_pool, total, 0, &allocation_),
             "allocate memory for kernel arguments");
  const hsa_status_t status = api_.amd_agents_allow_access(1, &agent.handle, nullptr, allocation_);
  if (status != HSA_STATUS_SUCCESS) api_.amd_memory_pool_free(allocation_);
  api_.check(status, "let the GPU read kernel arguments");
  std::memset(allocation_, 0, total);
  first_ = reinterpret_cast<std::byte*>(
      round_up(reinterpret_cast<std::uintptr_t>(allocation_), alignment));
}

KernargSlots::~KernargSlots() {
  if (queues_.wait_until_idle()) api_.amd_memory_pool_free(allocation_);
}

std::size_t KernargSlots::claim(const Queue& queue) {
  for (;;) {
    // Starting at the oldest, which in a steady stream is the first to come free.
    const std::size_t start = next_.load(std::memory_order_relaxed);
    Queue::Mark earliest_here = claimed;
    for (std::size_t step = 0; step < slot_count; ++step) {
      const std::size_t slot = (start + step) % slot_count;
      std::uint64_t state = states_[slot].load();
      if (state == claimed) continue;
      const Queue& last = queues_.at(state % QueuePool::capacity);
      const Queue::Mark mark = state / QueuePool::capacity;
      if (last.reached() < mark) {
        if (&last == &queue) earliest_here = std::min(earliest_here, mark);
      } else if (states_[slot].compare_exchange_strong(state, claimed)) {
        next_.store(slot + 1, std::memory_order_relaxed);
        return slot;
      }
    }
    // This launch must follow its own queue's work anyway; another queue's it need not sleep on.
    queue.throw_if_failed();
    if (earliest_here != claimed)
      queue.wait(earliest_here);
    else
      std::this_thread::yield();
  }
}

void KernargSlots::release(std::size_t slot, const Queue& queue, Queue::Mark mark) {
  states_[slot] = mark * QueuePool::capacity + queue.index();
}

Kernel::Kernel(const Agent& agent, const QueuePool& queues, const KernelInfo& info,
               std::uint64_t object)
    : object_(object), static_lds_(info.lds_bytes),
      scratch_(info.scratch_bytes + (info.dynamic_stack ? dynamic_stack_bytes : 0)), hidden_(info),
      slots_(agent, queues, info.kernarg_bytes,
             std::max<std::size_t>(info.kernarg_alignment, least_alignment)) {}

void Kernel::launch(const backend::Dispatch& dispatch, backend::Stream& stream) {
  Queue& queue = static_cast<Stream&>(stream).queue();
  // Only a fault, after which no slot is needed again, can throw between this and the release.
  const std::size_t slot = slots_.claim(queue);
  std::byte* block = slots_.address(slot);
  std::ranges::copy(dispatch.arguments, block);
  hidden_.fill(block, dispatch, *queue.handle());

  hsa_kernel_dispatch_packet_t packet{};
  packet.setup = dispatch_dimensions << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS;
  packet.workgroup_size_x = static_cast<std::uint16_t>(dispatch.block[0]);
  packet.workgroup_size_y = static_cast<std::uint16_t>(dispatch.block[1]);
  packet.workgroup_size_z = static_cast<std::uint16_t>(dispatch.block[2]);
  packet.grid_size_x = dispatch.grid[0] * dispatch.block[0];
  packet.grid_size_y = dispatch.grid[1] * dispatch.block[1];
  packet.grid_size_z = dispatch.grid[2] * dispatch.block[2];
  packet.private_segment_size = scratch_;
  packet.group_segment_size = static_lds_ + dispatch.shared_bytes;
  packet.kernel_object = object_;
  packet.kernarg_address = block;
  slots_.release(slot, queue, queue.dispatch(packet));
}

}  // namespace wavejit::hsa
