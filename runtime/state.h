// What the public handles point at. Each state holds the states that it was made from, declared
// first so that they are destroyed last.
#pragma once

#include "runtime/backend.h"
#include "support/log.h"

#include <wavejit/device.h>
#include <wavejit/module.h>

#include <memory>
#include <utility>

namespace wavejit::detail {

struct DeviceState {
  Log log;
  std::unique_ptr<backend::Device> backend;
  DeviceInfo info;

  /// Such as `HIP device 1`.
  [[nodiscard]] std::string description() const;
  /// Whether kernels here may use the other's buffers.
  [[nodiscard]] bool shares_memory_with(const DeviceState& other) const;
};

struct BufferState {
  std::shared_ptr<const DeviceState> device;
  std::shared_ptr<const void> owner;
  std::shared_ptr<const StridedLayout> layout{};
};

struct StreamState {
  std::shared_ptr<const DeviceState> device;
  std::unique_ptr<backend::Stream> owned;  ///< Null for the default stream.

  [[nodiscard]] backend::Stream& backend() const {
    return owned ? *owned : device->backend->default_stream();
  }
};

struct EventState {
  std::shared_ptr<const StreamState> stream;
  std::unique_ptr<backend::Event> backend;
};

/// The one way through a handle's private part.
struct Access {
  template <class Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }

  template <class Handle, class Pointer>
  static Handle make(Pointer state) {
    Handle handle;
    handle.state_ = std::move(state);
    return handle;
  }

  static Buffer make_buffer(std::shared_ptr<const DeviceState> device, void* data, std::size_t size,
                            std::shared_ptr<const void> owner) {
    auto buffer = make<Buffer>(
        std::make_shared<BufferState>(BufferState{std::move(device), std::move(owner)}));
    buffer.data_ = data;
    buffer.size_ = size;
    return buffer;
  }
};

/// Uninitialised device memory that the result owns.
Buffer allocate_buffer(const std::shared_ptr<const DeviceState>& device, std::size_t size);

}  // namespace wavejit::detail
