#include "runtime/hsa/stream.h"

#include <algorithm>

namespace wavejit::hsa {
namespace {

class Event final : public backend::Event {
public:
  Event(const Agent& agent, Queue& queue)
      : agent_(agent), queue_(queue), signal_(std::make_shared<const Signal>(*agent.api, 1)) {
    queue.signal_when_done(signal_);
  }

  [[nodiscard]] const std::shared_ptr<const Signal>& signal() const { return signal_; }

  bool ready() override {
    if (signal_->value() == 0) return true;
    queue_.throw_if_failed();
    return false;
  }

  void synchronize() override { queue_.wait_until_below(*signal_, 1); }

  std::chrono::duration<double, std::milli> since(backend::Event& start) override {
    const auto ticks = static_cast<std::int64_t>(time() - static_cast<Event&>(start).time());
    return std::chrono::duration<double>(static_cast<double>(ticks) /
                                         static_cast<double>(agent_.ticks_per_second));
  }

private:
  [[nodiscard]] std::uint64_t time() const {
    hsa_amd_profiling_dispatch_time_t stamps{};
    const Api& api = *agent_.api;
    api.check(api.amd_profiling_get_dispatch_time(agent_.handle, signal_->handle(), &stamps),
              "read an HSA event's time");
    return stamps.end;
  }

  const Agent& agent_;
  const Queue& queue_;
  std::shared_ptr<const Signal> signal_;
};

}  // namespace

void Stream::copy(void* destination, const void* source, std::size_t size,
                  backend::Direction /*way*/) {
  synchronize();
  agent_.api->check(agent_.api->memory_copy(destination, source, size), "copy device memory");
}

void Stream::fill(void* destination, std::uint8_t byte, std::size_t size) {
  // The runtime fills whole, aligned words, so the ends are copied.
  const std::uint32_t word = byte * 0x01010101U;
  auto* start = static_cast<std::byte*>(destination);
  const std::size_t head = std::min(size, -reinterpret_cast<std::uintptr_t>(start) % sizeof word);
  const std::size_t words = (size - head) / sizeof word;
  const std::size_t tail = (size - head) % sizeof word;

  synchronize();
  if (head > 0) copy(start, &word, head, backend::Direction::to_device);
  if (words > 0)
    agent_.api->check(agent_.api->amd_memory_fill(start + head, word, words), "fill device memory");
  if (tail > 0) copy(start + size - tail, &word, tail, backend::Direction::to_device);
}

std::unique_ptr<backend::Event> Stream::record() { return std::make_unique<Event>(agent_, queue_); }

void Stream::wait(backend::Event& event) { queue_.wait_for(static_cast<Event&>(event).signal()); }

}  // namespace wavejit::hsa
