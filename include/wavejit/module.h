#pragma once

#include <wavejit/argument.h>
#include <wavejit/code_object.h>
#include <wavejit/device.h>
#include <wavejit/export.h>
#include <wavejit/kernel_info.h>

#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wavejit {

namespace detail {
struct KernelState;
class ModuleState;
struct PreparedState;
}  // namespace detail

/// A size in up to three dimensions, from integers of any type. The launch checks their range.
struct Dim3 {
  constexpr Dim3() = default;
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr Dim3(X width, Y height = 1, Z depth = 1)  // NOLINT(google-explicit-constructor)
      : x(widen(width)), y(widen(height)), z(widen(depth)) {}

  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

private:
  template <class T>
  static constexpr std::int64_t widen(T value) {
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    return std::cmp_greater(+value, most) ? most : static_cast<std::int64_t>(value);
  }
};

struct LaunchConfig {
  Dim3 grid{};                     ///< In workgroups.
  Dim3 block{};                    ///< In work-items.
  std::size_t shared_bytes = 0;    ///< Dynamic LDS for each workgroup.
  std::optional<Stream> stream{};  ///< Unset: the device's default stream.
  /// All workgroups run at once, so that they may wait for each other. The grid must then be
  /// within `Kernel::resident_workgroups`.
  bool cooperative = false;
  /// For a kernel with a dynamic stack: what each lane gets beyond its fixed frame. 0 is 4 KiB.
  std::size_t stack_bytes = 0;
  /// A kernel that runs for longer is stopped with a `KernelError`, and the device stays usable.
  /// Only an emulated device can do that, so a GPU refuses the launch.
  std::optional<std::chrono::milliseconds> time_limit{};
};

/// A launch that was checked and packed once. It keeps its kernel, stream and buffers alive.
class WAVEJIT_API PreparedLaunch {
public:
  PreparedLaunch(PreparedLaunch&& other) noexcept;
  PreparedLaunch& operator=(PreparedLaunch&& other) noexcept;
  ~PreparedLaunch();

  /// On a GPU, wavejit allocates nothing here and takes no lock. Threads may call it at once.
  void launch() const;
  /// The same, on another stream.
  void launch(const Stream& stream) const;

  /// Checks and replaces one argument, counted from 0. Launches already made keep the old one, and
  /// so does this object if it throws. Not safe beside any other call on this object.
  void set_argument(std::size_t index, const Argument& argument);

private:
  friend struct detail::Access;
  PreparedLaunch();
  std::unique_ptr<detail::PreparedState> state_;
};

/// A kernel on a device. It keeps its module loaded. Cheap to copy and thread-safe.
class WAVEJIT_API Kernel {
public:
  [[nodiscard]] const KernelInfo& info() const;
  /// The code object that holds it: in a lazy module, only a part of the whole.
  [[nodiscard]] const CodeObject& code() const;
  /// The `hipFunction_t`, or HSA's kernel object. Valid while this kernel is held, and null on an
  /// emulated device.
  [[nodiscard]] void* native_handle() const;
  /// Likewise the `hipModule_t`, or the handle in the `hsa_executable_t`.
  [[nodiscard]] void* native_module() const;

  /// Queues the kernel, and may return before it has run. Throws a `LaunchError`, and runs nothing,
  /// if the arguments, the grid, the block or the LDS do not fit the kernel or the device.
  template <class... Arguments>
  void launch(const LaunchConfig& config, Arguments&&... arguments) const {
    launch_with(config, std::array<Argument, sizeof...(Arguments)>{
                            Argument(std::forward<Arguments>(arguments))...});
  }
  /// For arguments that are known only at run time.
  void launch_with(const LaunchConfig& config, std::span<const Argument> arguments) const;

  /// Makes the checks of `launch` and runs nothing. For a GPU it takes no host memory.
  template <class... Arguments>
  [[nodiscard]] PreparedLaunch prepare(const LaunchConfig& config, Arguments&&... arguments) const {
    return prepare_with(config, std::array<Argument, sizeof...(Arguments)>{
                                    Argument(std::forward<Arguments>(arguments))...});
  }
  [[nodiscard]] PreparedLaunch prepare_with(const LaunchConfig& config,
                                            std::span<const Argument> arguments) const;

  /// The arguments in a buffer that the caller has packed, each at its `ArgumentInfo::offset`, to
  /// give to `launch_with` or `prepare_with`. Throws a `LaunchError` unless the buffer ends with
  /// the last argument, or with the padding after it. An LDS pointer's slot holds its size.
  [[nodiscard]] std::vector<Argument> unpack(std::span<const std::byte> packed) const;

  /// The largest grid, in workgroups, of a cooperative launch with this block and dynamic LDS.
  [[nodiscard]] std::uint64_t resident_workgroups(Dim3 block, std::size_t shared_bytes = 0) const;

private:
  friend struct detail::Access;
  Kernel() = default;
  std::shared_ptr<const detail::KernelState> state_;
};

/// Code on a device, with its own copy of its globals. Copies refer to the same module. It stays
/// loaded while any of its kernels or globals is held, or any launch is in flight. Thread-safe.
class WAVEJIT_API Module {
public:
  /// Throws an `OptionError` that lists the kernels if none has this name.
  [[nodiscard]] Kernel kernel(std::string_view name) const;
  /// The memory of a global variable. Throws an `OptionError` if none has this name.
  [[nodiscard]] Buffer global(std::string_view name) const;

  [[nodiscard]] const std::vector<std::string>& kernel_names() const;
  /// The whole module's code. A lazy module has to compile all of itself for this.
  [[nodiscard]] const CodeObject& code() const;

private:
  friend struct detail::Access;
  Module() = default;
  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace wavejit
