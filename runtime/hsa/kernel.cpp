#include "runtime/hsa/kernel.h"

#include "runtime/hsa/stream.h"
#include "support/text.h"
#include "target/occupancy.h"

#include <wavejit/error.h>

#include <algorithm>
#include <cstring>
#include <thread>

namespace wavejit::hsa {
namespace {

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
  allocation_ = agent.allocate_pinned(total);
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
               hsa_executable_t executable, std::uint64_t object)
    : agent_(agent), queues_(queues), info_(info), executable_(executable), object_(object),
      barrier_offset_(round_up(info.kernarg_bytes, least_alignment)), hidden_(info),
      slots_(agent, queues, barrier_offset_ + sizeof(backend::GridBarrier),
             std::max<std::size_t>(info.kernarg_alignment, least_alignment)) {}

void Kernel::check(const backend::Dispatch& dispatch) const {
  if (!dispatch.cooperative) return;
  // On the others, the device library's barrier needs a counter in hardware that HIP sets up.
  for (const std::string_view family : {"gfx94", "gfx95", "gfx11", "gfx12"})
    if (agent_.info.arch.starts_with(family)) return;
  throw LaunchError(
      formatted("kernel {}: the HSA device has no cooperative launches on {}. Use the HIP device.",
                in_quotes(info_.name), agent_.info.arch),
      info_.name);
}

std::uint64_t Kernel::resident_workgroups(std::uint32_t block_size,
                                          std::uint32_t shared_bytes) const {
  return wavejit::resident_workgroups(agent_.info.arch, info_, agent_.info.compute_units,
                                      block_size, shared_bytes);
}

void Kernel::launch(const backend::Dispatch& dispatch, backend::Stream& stream) {
  Queue& queue = static_cast<Stream&>(stream).queue();
  std::unique_lock<std::mutex> admission;
  if (dispatch.cooperative) admission = queues_.admit_cooperative_launch(queue);
  // Only a fault, after which no slot is needed again, can throw between this and the release.
  const std::size_t slot = slots_.claim(queue);
  std::byte* block = slots_.address(slot);
  std::ranges::copy(dispatch.arguments, block);
  const backend::GridBarrier* barrier = nullptr;
  if (const auto [x, y, z] = dispatch.grid; dispatch.cooperative)
    barrier = new (block + barrier_offset_) backend::GridBarrier{.workgroups = x * y * z};
  hidden_.fill(block, dispatch, *queue.handle(), barrier);

  hsa_kernel_dispatch_packet_t packet{};
  packet.setup = dispatch_dimensions << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS;
  packet.workgroup_size_x = static_cast<std::uint16_t>(dispatch.block[0]);
  packet.workgroup_size_y = static_cast<std::uint16_t>(dispatch.block[1]);
  packet.workgroup_size_z = static_cast<std::uint16_t>(dispatch.block[2]);
  packet.grid_size_x = dispatch.grid[0] * dispatch.block[0];
  packet.grid_size_y = dispatch.grid[1] * dispatch.block[1];
  packet.grid_size_z = dispatch.grid[2] * dispatch.block[2];
  packet.private_segment_size = info_.scratch_bytes;
  if (info_.dynamic_stack)
    packet.private_segment_size += dispatch.stack_bytes.value_or(backend::default_stack_bytes);
  packet.group_segment_size = info_.lds_bytes + dispatch.shared_bytes;
  packet.kernel_object = object_;
  packet.kernarg_address = block;
  slots_.release(slot, queue, queue.dispatch(packet));
}

}  // namespace wavejit::hsa
