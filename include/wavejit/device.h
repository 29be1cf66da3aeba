#pragma once

#include <wavejit/export.h>
#include <wavejit/log.h>
#include <wavejit/target.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace wavejit {

class Bundle;
class CodeObject;
class Module;
struct Profile;

namespace detail {
struct Access;
struct BufferState;
struct DeviceState;
struct EventState;
struct StreamState;
}  // namespace detail

enum class DeviceKind {
  cpu,  ///< Runs the kernel's IR on the host.
  hip,  ///< An AMD GPU, through HIP's module API.
  hsa,  ///< An AMD GPU, through packets written straight to its queues.
  gcn,  ///< Executes the kernel's machine code on the host. It and `cpu` are the emulated devices.
};

WAVEJIT_API std::string_view to_string(DeviceKind kind);

/// Which device to open. An unset field takes its environment variable, then its default.
struct DeviceOptions {
  /// `WAVEJIT_DEVICE`. Default: an AMD GPU if there is one, else the CPU device, with a warning in
  /// the log. A kind that is named, or a GPU that fails to start, is never swapped for another.
  std::optional<DeviceKind> kind{};
  /// Which GPU, counted from 0.
  unsigned ordinal = 0;

  /// Emulated devices: the GPU that it stands in for. Empty: the one that the IR names, else
  /// gfx942.
  std::string arch{};
  /// Emulated devices throw a `KernelError` for the first bug that they find. Unset: they check
  /// bounds, null pointers and writes to read-only memory. True adds the slower checks, such as
  /// those for races on LDS, and implies an emulated device. False turns all checks off.
  std::optional<bool> check{};
  /// CPU device: runs the IR from after the optimiser, not from before it.
  bool run_optimized = false;
  /// Emulated devices: receives what kernels print, one call at a time. Unset: standard output.
  std::function<void(std::string_view)> print{};

  /// `WAVEJIT_HIP_LIBRARY`. Default: the copy that the process holds, else the usual places.
  std::optional<std::filesystem::path> hip_library{};
  /// `WAVEJIT_HSA_LIBRARY`, with the same default.
  std::optional<std::filesystem::path> hsa_library{};

  LogOptions log{};

  /// Emulated devices: `check`, which then also looks for races on global memory.
  bool races = false;
  /// Runs each launch as IR and as machine code, and throws a `KernelError` if the results differ.
  /// It implies the gcn device, which then needs the IR too.
  bool verify = false;
  /// Approximate instructions err as far as AMD's manuals allow. It implies the gcn device.
  bool rough = false;
  /// Counts what each source line executes, for `Device::take_profile`. It implies the gcn device.
  bool profile = false;
};

struct DeviceInfo {
  DeviceKind kind = DeviceKind::cpu;
  unsigned ordinal = 0;
  std::string name;
  /// The target id, such as `gfx90a:sramecc+:xnack-`. Empty for an emulated device that was given
  /// none.
  std::string arch;
  unsigned compute_units = 0;  ///< Threads, on an emulated device.
  /// The most LDS that one workgroup may use. 0 on an emulated device, which asks each module.
  std::uint32_t lds_bytes = 0;
  /// Why this is the CPU device, if any device would have done. Show it to the user.
  std::string fallback_reason;
  /// Its kernels work on the host's own memory, and have finished when a launch returns.
  bool host_memory = false;
};

/// Plain values that lie side by side in host memory, as in a `std::vector` or a `std::span`.
template <class T>
concept HostRange = std::ranges::contiguous_range<T> && std::ranges::sized_range<T> &&
                    std::is_trivially_copyable_v<std::ranges::range_value_t<T>>;

/// One dimension of an array.
struct Dimension {
  std::size_t size = 0;
  std::size_t stride = 0;  ///< In bytes.
};

/// Device memory. Copies refer to the same memory, which is freed when the last copy has gone and
/// the device's work has finished. Sizes and offsets are in bytes.
///
/// `write`, `read` and `fill` wait for all earlier work on the device, and then for their own.
/// `Stream` has the forms that do not wait. Going past the end is an `OptionError`.
class WAVEJIT_API Buffer {
public:
  /// Empty. A kernel receives it as a null pointer.
  Buffer() = default;

  /// The address on the device.
  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// A part of this buffer, which keeps the whole alive.
  [[nodiscard]] Buffer slice(std::size_t offset, std::size_t size) const;
  /// The same memory, as an array of this shape. With `check`, an emulated device then reports an
  /// access between its elements.
  [[nodiscard]] Buffer strided(std::span<const Dimension> dimensions,
                               std::size_t element_bytes) const;

  void write(const void* source, std::size_t size) const;
  void read(void* destination, std::size_t size) const;
  void fill(std::uint8_t byte) const;

  template <HostRange Range>
  void write(const Range& source) const {
    write(std::ranges::data(source), std::span(source).size_bytes());
  }
  template <HostRange Range>
  void read(Range&& destination) const {  // NOLINT(cppcoreguidelines-missing-std-forward)
    read(std::ranges::data(destination), std::span(destination).size_bytes());
  }
  /// As many whole values as the buffer holds.
  template <class T>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> values(size_ / sizeof(T));
    read(values);
    return values;
  }

private:
  friend struct detail::Access;
  std::shared_ptr<const detail::BufferState> state_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

/// A point in a stream's work. Copies refer to the same point. Thread-safe.
class WAVEJIT_API Event {
public:
  /// Whether the work before it has finished.
  [[nodiscard]] bool ready() const;
  void synchronize() const;
  /// Waits for both events, then gives the device's time from `start` to this one.
  [[nodiscard]] std::chrono::duration<double, std::milli> since(const Event& start) const;

private:
  friend struct detail::Access;
  Event() = default;
  std::shared_ptr<const detail::EventState> state_;
};

/// A queue of work that runs in order. Only events order one stream against another.
/// Copies refer to the same stream. Thread-safe.
class WAVEJIT_API Stream {
public:
  /// The host memory must stay as it is until the stream has passed the copy.
  void write(const Buffer& destination, const void* source, std::size_t size) const;
  /// The host memory holds the result once the stream has passed the copy.
  void read(void* destination, const Buffer& source, std::size_t size) const;
  /// Copies all of `source` to the start of `destination`. The two may not overlap.
  void copy(const Buffer& destination, const Buffer& source) const;
  void fill(const Buffer& destination, std::uint8_t byte) const;

  /// Uninitialised memory for the work that this stream gets from now on. Dropping it waits for
  /// nothing: it is released once the stream has passed that point, so make the stream wait for any
  /// other that uses it.
  [[nodiscard]] Buffer allocate(std::size_t size) const;

  /// Marks the end of the work that the stream holds now.
  [[nodiscard]] Event record() const;
  /// Holds back this stream's later work until `event` is ready.
  void wait(const Event& event) const;
  void synchronize() const;

  /// The `hipStream_t` or `hsa_queue_t*`. Null on an emulated device.
  [[nodiscard]] void* native_handle() const;
  /// Whether HIP is recording its work into a graph, and not running it.
  [[nodiscard]] bool is_capturing() const;

private:
  friend struct detail::Access;
  Stream() = default;
  std::shared_ptr<const detail::StreamState> state_;
};

/// One GPU, or the host standing in for one. Copies refer to the same device, and all that is made
/// from it keeps it alive. Thread-safe. A failure of the vendor's runtime is a `DeviceError`.
class WAVEJIT_API Device {
public:
  /// Reads the environment, once. Throws `DeviceError` if the device asked for is not there.
  explicit Device(const DeviceOptions& options = {});
  /// How many ordinals there are for these options: 0 if the kind named has no runtime or no GPU.
  static unsigned count(const DeviceOptions& options = {});

  [[nodiscard]] const DeviceInfo& info() const;
  /// The GPU to write IR for. An emulated device that was given no `arch` says gfx942.
  [[nodiscard]] Target target() const;

  /// Uninitialised, and aligned to 256 bytes.
  [[nodiscard]] Buffer allocate(std::size_t size) const;
  template <HostRange Range>
  [[nodiscard]] Buffer upload(const Range& values) const {
    Buffer buffer = allocate(std::span(values).size_bytes());
    buffer.write(values);
    return buffer;
  }
  /// Host memory that the device reaches in place, at the same address, and that a stream copies
  /// without holding up the host.
  [[nodiscard]] Buffer allocate_pinned(std::size_t size) const;
  /// Wraps device memory that stays the caller's. `owner` is held for as long as the buffer lives.
  [[nodiscard]] Buffer adopt(void* data, std::size_t size, std::shared_ptr<void> owner = {}) const;

  /// Where a launch goes when it names no stream.
  [[nodiscard]] Stream default_stream() const;
  [[nodiscard]] Stream create_stream() const;
  /// Wraps a `hipStream_t` that stays the caller's, and must outlive the result.
  /// Null is the default stream, on every device.
  [[nodiscard]] Stream adopt_stream(void* native_handle) const;

  /// Loads saved code, with no compile. The CPU device runs IR, so it refuses.
  [[nodiscard]] Module load(const CodeObject& code) const;
  /// Loads the entry that fits this device.
  [[nodiscard]] Module load(const Bundle& bundle) const;

  /// Waits for the work of every stream.
  void synchronize() const;

  /// The counts of the launches since the last call. Throws `OptionError` without `profile`.
  [[nodiscard]] Profile take_profile() const;

private:
  friend struct detail::Access;
  std::shared_ptr<const detail::DeviceState> state_;
};

}  // namespace wavejit
