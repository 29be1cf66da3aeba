// The handles for memory, streams and events.

#include "runtime/state.h"
#include "runtime/strided_layout.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <cstdint>

namespace wavejit {

using backend::Direction;
using detail::Access;
using detail::DeviceState;

namespace {

void check_transfer(const Buffer& buffer, const void* host, std::size_t size) {
  if (size > buffer.size())
    throw OptionError(formatted("cannot copy {} bytes: the buffer has {}", size, buffer.size()));
  if (size > 0 && host == nullptr) throw OptionError("cannot copy to or from a null pointer");
}

void check_reachable(const DeviceState& device, const Buffer& buffer) {
  const auto& state = Access::state(buffer);
  if (state && !device.shares_memory_with(*state->device))
    throw OptionError(formatted("a stream of {} was given a buffer of another device, {}",
                                device.description(), state->device->description()));
}

void check_same_device(const DeviceState& device, const detail::EventState& event) {
  if (event.stream->device.get() != &device)
    throw OptionError("the event was recorded on another Device");
}

/// Runs one piece of work on the buffer's device, after all earlier work, and waits for it.
template <class Work>
void run_alone(const Buffer& buffer, Work work) {
  const auto& state = Access::state(buffer);
  if (!state) throw OptionError("the buffer has been moved from");
  backend::Device& device = *state->device->backend;
  device.synchronize();
  work(device.default_stream());
  device.default_stream().synchronize();
}

Stream make_stream(std::shared_ptr<const DeviceState> device,
                   std::unique_ptr<backend::Stream> owned) {
  return Access::make<Stream>(std::make_shared<detail::StreamState>(
      detail::StreamState{std::move(device), std::move(owned)}));
}

}  // namespace

std::string DeviceState::description() const {
  if (info.kind == DeviceKind::cpu) return "the CPU device";
  if (info.kind == DeviceKind::gcn) return "the gcn device";
  return formatted("{} device {}", info.kind == DeviceKind::hip ? "HIP" : "HSA", info.ordinal);
}

bool DeviceState::shares_memory_with(const DeviceState& other) const {
  // An HSA device frees memory once its own queues are idle, and knows of no others.
  return this == &other || (info.kind == other.info.kind && info.ordinal == other.info.ordinal &&
                            info.kind != DeviceKind::hsa);
}

Buffer detail::allocate_buffer(const std::shared_ptr<const DeviceState>& device, std::size_t size) {
  if (size == 0) return Access::make_buffer(device, nullptr, 0, nullptr);
  void* data = device->backend->allocate(size);
  const auto release = [device, size](void* memory) { device->backend->release(memory, size); };
  return Access::make_buffer(device, data, size, std::shared_ptr<void>(data, release));
}

Buffer Buffer::slice(std::size_t offset, std::size_t size) const {
  if (offset > size_ || size > size_ - offset)
    throw OptionError(
        formatted("{} bytes at offset {} do not lie within a buffer of {}", size, offset, size_));
  Buffer part = state_ && state_->layout ? strided({}, 0) : *this;
  part.data_ = static_cast<std::byte*>(data_) + offset;
  part.size_ = size;
  return part;
}

Buffer Buffer::strided(std::span<const Dimension> dimensions, std::size_t element_bytes) const {
  if (!state_) return *this;
  detail::BufferState state{state_->device, state_->owner};
  if (auto layout = StridedLayout::of(dimensions, element_bytes))
    state.layout = std::make_shared<const StridedLayout>(std::move(*layout));
  Buffer array = *this;
  array.state_ = std::make_shared<const detail::BufferState>(std::move(state));
  return array;
}

void Buffer::write(const void* source, std::size_t size) const {
  check_transfer(*this, source, size);
  if (size == 0) return;
  run_alone(*this, [&](auto& stream) { stream.copy(data_, source, size, Direction::to_device); });
}

void Buffer::read(void* destination, std::size_t size) const {
  check_transfer(*this, destination, size);
  if (size == 0) return;
  run_alone(*this,
            [&](auto& stream) { stream.copy(destination, data_, size, Direction::to_host); });
}

void Buffer::fill(std::uint8_t byte) const {
  if (size_ > 0) run_alone(*this, [&](auto& stream) { stream.fill(data_, byte, size_); });
}

bool Event::ready() const { return state_->backend->ready(); }

void Event::synchronize() const { state_->backend->synchronize(); }

std::chrono::duration<double, std::milli> Event::since(const Event& start) const {
  check_same_device(*state_->stream->device, *start.state_);
  start.synchronize();
  synchronize();
  return state_->backend->since(*start.state_->backend);
}

void Stream::write(const Buffer& destination, const void* source, std::size_t size) const {
  check_reachable(*state_->device, destination);
  check_transfer(destination, source, size);
  if (size > 0) state_->backend().copy(destination.data(), source, size, Direction::to_device);
}

void Stream::read(void* destination, const Buffer& source, std::size_t size) const {
  check_reachable(*state_->device, source);
  check_transfer(source, destination, size);
  if (size > 0) state_->backend().copy(destination, source.data(), size, Direction::to_host);
}

void Stream::copy(const Buffer& destination, const Buffer& source) const {
  check_reachable(*state_->device, destination);
  check_reachable(*state_->device, source);
  const std::size_t size = source.size();
  check_transfer(destination, source.data(), size);
  if (size == 0) return;
  const auto to = reinterpret_cast<std::uintptr_t>(destination.data());
  const auto from = reinterpret_cast<std::uintptr_t>(source.data());
  if (to < from + size && from < to + size)
    throw OptionError("cannot copy between buffers that overlap");
  state_->backend().copy(destination.data(), source.data(), size, Direction::within_device);
}

void Stream::fill(const Buffer& destination, std::uint8_t byte) const {
  check_reachable(*state_->device, destination);
  if (destination.size() > 0) state_->backend().fill(destination.data(), byte, destination.size());
}

Buffer Stream::allocate(std::size_t size) const {
  if (size == 0) return detail::allocate_buffer(state_->device, 0);
  void* data = state_->backend().allocate(size);
  const auto release = [stream = state_](void* memory) { stream->backend().release(memory); };
  return Access::make_buffer(state_->device, data, size, std::shared_ptr<void>(data, release));
}

Event Stream::record() const {
  return Access::make<Event>(
      std::make_shared<detail::EventState>(detail::EventState{state_, state_->backend().record()}));
}

void Stream::wait(const Event& event) const {
  check_same_device(*state_->device, *Access::state(event));
  state_->backend().wait(*Access::state(event)->backend);
}

void Stream::synchronize() const { state_->backend().synchronize(); }

void* Stream::native_handle() const { return state_->backend().native_handle(); }

bool Stream::is_capturing() const { return state_->backend().is_capturing(); }

const DeviceInfo& Device::info() const { return state_->info; }

Buffer Device::allocate(std::size_t size) const { return detail::allocate_buffer(state_, size); }

Buffer Device::allocate_pinned(std::size_t size) const {
  if (size == 0) return allocate(0);
  void* data = state_->backend->allocate_pinned(size);
  const auto release = [device = state_](void* memory) { device->backend->release_pinned(memory); };
  return Access::make_buffer(state_, data, size, std::shared_ptr<void>(data, release));
}

Buffer Device::adopt(void* data, std::size_t size, std::shared_ptr<void> owner) const {
  if (data == nullptr && size > 0)
    throw OptionError(formatted("cannot adopt {} bytes at a null pointer", size));
  if (size == 0) return Access::make_buffer(state_, data, size, std::move(owner));
  // The device forgets the memory before its owner lets go of it.
  return Access::make_buffer(
      state_, data, size,
      std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<void>>>(
          std::move(owner), state_->backend->adopt(data, size)));
}

Stream Device::default_stream() const { return make_stream(state_, nullptr); }

Stream Device::create_stream() const {
  return make_stream(state_, state_->backend->create_stream());
}

Stream Device::adopt_stream(void* native_handle) const {
  if (native_handle == nullptr) return default_stream();
  auto adopted = state_->backend->adopt_stream(native_handle);
  if (!adopted)
    throw OptionError(
        formatted("only a HIP device adopts streams, and this is {}", state_->description()));
  return make_stream(state_, std::move(adopted));
}

void Device::synchronize() const { state_->backend->synchronize(); }

Profile Device::take_profile() const {
  if (std::optional<Profile> profile = state_->backend->take_profile()) return std::move(*profile);
  throw OptionError("there is no profile, since the device was opened without the option profile");
}

}  // namespace wavejit
