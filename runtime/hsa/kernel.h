#pragma once

#include "runtime/backend.h"
#include "runtime/hsa/hidden_arguments.h"
#include "runtime/hsa/queue.h"

#include <array>
#include <atomic>
#include <memory>

namespace wavejit::hsa {

/// One kernel's argument blocks, in the kernarg pool. A slot is used again only after the dispatch
/// that read it has completed. Past construction, it allocates nothing and takes no lock.
class KernargSlots {
public:
  /// The slots start as zeros.
  KernargSlots(const Agent& agent, const QueuePool& queues, std::size_t size,
               std::size_t alignment);
  KernargSlots(const KernargSlots&) = delete;
  KernargSlots& operator=(const KernargSlots&) = delete;
  ~KernargSlots();

  /// Waits while every slot is in flight. `queue` is where the launch will go.
  std::size_t claim(const Queue& queue);
  [[nodiscard]] std::byte* address(std::size_t slot) const { return first_ + slot * stride_; }
  /// The slot is free once `queue` has reached `mark`.
  void release(std::size_t slot, const Queue& queue, Queue::Mark mark);

private:
  static constexpr std::size_t slot_count = 64;
  /// A slot's state is this, or its last queue's index and mark in one word.
  static constexpr std::uint64_t claimed = ~std::uint64_t{0};

  const Api& api_;
  const QueuePool& queues_;
  std::size_t stride_;
  void* allocation_ = nullptr;
  std::byte* first_ = nullptr;
  std::atomic<std::size_t> next_ = 0;
  std::array<std::atomic<std::uint64_t>, slot_count> states_{};
};

class Kernel final : public backend::Kernel {
public:
  /// `object` is the address of the kernel's descriptor, as the loader gives it.
  Kernel(const Agent& agent, const QueuePool& queues, const KernelInfo& info,
         hsa_executable_t executable, std::uint64_t object);

  void launch(const backend::Dispatch& dispatch, backend::Stream& stream) override;
  void check(const backend::Dispatch& dispatch) const override;
  void* native_handle() override { return reinterpret_cast<void*>(object_); }
  void* native_module() override { return reinterpret_cast<void*>(executable_.handle); }
  [[nodiscard]] std::uint32_t dynamic_lds_start() const override { return info_.lds_bytes; }
  [[nodiscard]] std::uint64_t resident_workgroups(std::uint32_t block_size,
                                                  std::uint32_t shared_bytes) const override;

private:
  const Agent& agent_;
  const QueuePool& queues_;
  const KernelInfo& info_;
  hsa_executable_t executable_;
  std::uint64_t object_;
  std::size_t barrier_offset_;  // in a slot, after the arguments
  HiddenArguments hidden_;
  KernargSlots slots_;
};

}  // namespace wavejit::hsa
