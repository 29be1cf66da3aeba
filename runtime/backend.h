// What each kind of device implements. The public handles check every request before it
// gets here, and keep each object's maker alive for longer than the object. Any call may come from
// any thread. Failures are the exceptions of wavejit/error.h.
#pragma once

#include "runtime/program.h"
#include "support/log.h"

#include <wavejit/device.h>
#include <wavejit/kernel_info.h>
#include <wavejit/profile.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace wavejit {
class StridedLayout;
}  // namespace wavejit

namespace wavejit::backend {

class Event {
public:
  virtual ~Event() = default;
  virtual bool ready() = 0;
  virtual void synchronize() = 0;
  /// Both events are of this device, and ready.
  virtual std::chrono::duration<double, std::milli> since(Event& start) = 0;
};

enum class Direction { to_device, to_host, within_device };

/// Runs its work in order. A device may finish each piece before it returns.
class Stream {
public:
  /// Work still queued must run to its end.
  virtual ~Stream() = default;
  /// Sizes are above zero.
  virtual void copy(void* destination, const void* source, std::size_t size, Direction way) = 0;
  virtual void fill(void* destination, std::uint8_t byte, std::size_t size) = 0;
  virtual std::unique_ptr<Event> record() = 0;
  /// The event is of this device.
  virtual void wait(Event& event) = 0;
  virtual void synchronize() = 0;
  virtual void* native_handle() { return nullptr; }
  virtual bool is_capturing() { return false; }

  /// In the order of its work, and otherwise as `Device::allocate`.
  virtual void* allocate(std::size_t size) = 0;
  /// Must keep the memory until the work so far has finished, and should not wait for that.
  virtual void release(void* data) noexcept = 0;
};

/// What is known of the memory behind a pointer argument.
struct BufferArgument {
  std::uint32_t index = 0;  ///< Among the kernel's arguments.
  void* data = nullptr;
  std::optional<std::size_t> size;        ///< Unset for a raw pointer; 0 for null.
  bool writable = true;                   ///< False for const host memory.
  const StridedLayout* layout = nullptr;  ///< Null unless it has gaps.
};

/// One checked launch. Its spans are valid only during `Kernel::launch`.
struct Dispatch {
  std::array<std::uint32_t, 3> grid{};  ///< In workgroups. Times `block`, each is below 2^32.
  std::array<std::uint32_t, 3> block{};
  std::uint32_t shared_bytes = 0;  ///< All dynamic LDS, that of LDS pointer arguments included.
  /// The explicit arguments, at their offsets in `KernelInfo::arguments`. Aligned to 16 bytes.
  std::span<const std::byte> arguments;
  /// One for each pointer argument, on an emulated device. Empty for a GPU.
  std::span<const BufferArgument> buffers;
  bool cooperative = false;
  /// For each lane, beyond the fixed frame. Unset if the caller named none.
  std::optional<std::uint32_t> stack_bytes;
  std::optional<std::chrono::milliseconds> time_limit;  ///< Never set for a GPU.
  bool quiet = false;  ///< An emulated device drops what the kernel prints.
};

inline constexpr std::uint32_t default_stack_bytes = 4096;

/// What `hidden_multigrid_sync_arg` points to, for the device library's barrier over a grid.
struct GridBarrier {
  std::array<std::uint64_t, 4> other_grids{0, std::uint64_t{1} << 32U};  // this is grid 0 of 1
  std::uint64_t arrivals = 0;
  std::uint32_t workgroups = 0;
};

class Kernel {
public:
  /// Comes just before its module's destructor, so launches may still be in flight.
  virtual ~Kernel() = default;
  /// The stream is of this device. For a GPU, this allocates nothing and takes no lock.
  virtual void launch(const Dispatch& dispatch, Stream& stream) = 0;
  /// Throws a `LaunchError` for what this device alone cannot do.
  virtual void check(const Dispatch& /*dispatch*/) const {}
  virtual void* native_handle() { return nullptr; }
  virtual void* native_module() { return nullptr; }
  /// The LDS address at which dynamic LDS starts. A `dynamic_shared_pointer` argument arrives as an
  /// address past it.
  [[nodiscard]] virtual std::uint32_t dynamic_lds_start() const = 0;
  /// How many such workgroups can run at once.
  [[nodiscard]] virtual std::uint64_t resident_workgroups(std::uint32_t block_size,
                                                          std::uint32_t shared_bytes) const = 0;
};

class Module {
public:
  /// Must keep the code and globals until the launches in flight have finished.
  virtual ~Module() = default;
  /// For one of the program's kernels. `info` outlives the result.
  virtual std::unique_ptr<Kernel> kernel(const KernelInfo& info) = 0;
  /// The address of one of the program's globals.
  virtual void* global(const GlobalInfo& info) = 0;
};

class Device {
public:
  virtual ~Device() = default;
  [[nodiscard]] virtual DeviceInfo info() const = 0;
  /// It cannot load a code object that comes without its IR.
  [[nodiscard]] virtual bool needs_ir() const { return false; }

  /// Aligned to 256 bytes. `size` is above zero.
  virtual void* allocate(std::size_t size) = 0;
  /// Must keep the memory until the work in flight has finished.
  virtual void release(void* data, std::size_t size) noexcept = 0;

  /// The same, for host memory that the device can reach.
  virtual void* allocate_pinned(std::size_t size) = 0;
  virtual void release_pinned(void* data) noexcept = 0;

  /// Kernels may use this memory of the caller's for as long as the result lives. `size` is above
  /// zero.
  virtual std::shared_ptr<void> adopt(void* /*data*/, std::size_t /*size*/) { return nullptr; }

  virtual Stream& default_stream() = 0;
  virtual std::unique_ptr<Stream> create_stream() = 0;
  /// The handle is not null. Returns null if this kind of device has no streams to adopt.
  virtual std::unique_ptr<Stream> adopt_stream(void* /*native_handle*/) { return nullptr; }

  /// The code fits this device. If it `needs_ir`, the program has it.
  virtual std::unique_ptr<Module> load(const Program& program) = 0;
  virtual void synchronize() = 0;
  /// Nothing if it does not profile.
  virtual std::optional<Profile> take_profile() { return std::nullopt; }
};

/// These two are defined in `emulator/`.
std::unique_ptr<Device> open_cpu_device(const DeviceOptions& options, const Log& log);
std::unique_ptr<Device> open_gcn_device(const DeviceOptions& options, const Log& log);

}  // namespace wavejit::backend
