// Checks a launch against the kernel's metadata, which no vendor's runtime does in full.

#include "runtime/assumptions.h"
#include "runtime/module_state.h"
#include "runtime/staging.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <cstring>
#include <limits>

namespace wavejit {

using detail::Access;
using detail::KernelState;

namespace {

using Extent = std::array<std::uint32_t, 3>;
constexpr std::int64_t max_work_items = std::numeric_limits<std::uint32_t>::max();

/// Uninitialised room that comes from the heap only if it is unusually large.
template <class T, std::size_t UsualCount>
class Scratch {
public:
  explicit Scratch(std::size_t count) : large_(count > UsualCount ? count : 0), count_(count) {}
  std::span<T> span() { return {large_.empty() ? small_.data() : large_.data(), count_}; }

private:
  alignas(16) std::array<T, UsualCount> small_;
  std::vector<T> large_;
  std::size_t count_;
};

[[noreturn]] void reject_launch(const KernelState& kernel, std::string_view problem) {
  throw LaunchError(formatted("kernel {}: {}", in_quotes(kernel.info.name), problem),
                    kernel.info.name);
}

std::string text_of(const Dim3& size) { return formatted("{} x {} x {}", size.x, size.y, size.z); }

Extent checked_extent(const KernelState& kernel, std::string_view what, const Dim3& size) {
  for (const std::int64_t side : {size.x, size.y, size.z})
    if (side < 1 || side > max_work_items)
      reject_launch(kernel, formatted("the {} is {}, but each side must be from 1 to {}", what,
                                      text_of(size), max_work_items));
  return {static_cast<std::uint32_t>(size.x), static_cast<std::uint32_t>(size.y),
          static_cast<std::uint32_t>(size.z)};
}

void check_shape(const KernelState& kernel, const LaunchConfig& config, const Extent& grid,
                 const Extent& block) {
  const KernelInfo& info = kernel.info;
  if (const auto& required = info.required_block; required && *required != block)
    reject_launch(kernel, formatted("the block is {}, but the kernel was compiled for exactly {}",
                                    text_of(config.block),
                                    text_of({(*required)[0], (*required)[1], (*required)[2]})));
  const std::uint64_t plane = std::uint64_t{block[0]} * block[1];
  if (plane > info.max_block_size || plane * block[2] > info.max_block_size)
    reject_launch(kernel, formatted("the block is {}, but the kernel was compiled for at most {} "
                                    "work-items in a block",
                                    text_of(config.block), info.max_block_size));
  for (std::size_t axis = 0; axis < 3; ++axis)
    if (std::uint64_t{grid[axis]} * block[axis] > max_work_items)
      reject_launch(kernel, formatted("{} workgroups of {} make 2^32 work-items or more along {}",
                                      grid[axis], block[axis], "xyz"[axis]));
  if (std::max(grid[1], grid[2]) > kernel.limits.grid_y_and_z)
    reject_launch(kernel,
                  formatted("the grid is {}, but {} has at most {} workgroups along y and z",
                            text_of(config.grid), kernel.code.arch(), kernel.limits.grid_y_and_z));
}

std::optional<std::uint32_t> checked_stack(const KernelState& kernel, std::size_t bytes) {
  if (bytes == 0 || !kernel.info.dynamic_stack) return std::nullopt;
  const std::uint32_t most = kernel.limits.stack_bytes;
  if (bytes > most || bytes + kernel.info.scratch_bytes > most)
    reject_launch(kernel,
                  formatted("a dynamic stack of {} bytes and a fixed frame of {} exceed the {} "
                            "that a lane may have on {}",
                            bytes, kernel.info.scratch_bytes, most, kernel.code.arch()));
  return (bytes + 15) / 16 * 16;
}

std::uint64_t most_resident(const KernelState& kernel, const Extent& block,
                            std::uint32_t shared_bytes) {
  return kernel.backend->resident_workgroups(block[0] * block[1] * block[2], shared_bytes);
}

void check_resident(const KernelState& kernel, const LaunchConfig& config,
                    const backend::Dispatch& dispatch) {
  const std::uint64_t most = most_resident(kernel, dispatch.block, dispatch.shared_bytes);
  if (std::uint64_t{dispatch.grid[0]} * dispatch.grid[1] > most / dispatch.grid[2])
    reject_launch(kernel,
                  formatted("the grid is {}, but a cooperative launch needs all its workgroups "
                            "resident at once, and {} holds {} of these",
                            text_of(config.grid), kernel.device->description(), most));
}

void check_lds(const KernelState& kernel, std::uint64_t dynamic_bytes) {
  if (dynamic_bytes > kernel.limits.lds_bytes ||
      dynamic_bytes + kernel.info.lds_bytes > kernel.limits.lds_bytes)
    reject_launch(kernel,
                  formatted("{} bytes of dynamic LDS and {} of static LDS exceed the {} that a "
                            "workgroup may use on {}",
                            dynamic_bytes, kernel.info.lds_bytes, kernel.limits.lds_bytes,
                            kernel.code.arch()));
}

void check_specialisation(const KernelState& kernel, std::span<const Argument> arguments,
                          std::span<const std::byte> block) {
  if (std::ranges::none_of(kernel.info.arguments, &ArgumentInfo::no_alias)) {
    check_assumptions(kernel.info, block);
    return;
  }
  Scratch<std::size_t, 256> scratch(arguments.size());
  const std::span sizes = scratch.span();
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const auto memory = kernel.packer.memory_of(index, arguments[index]);
    sizes[index] = memory ? memory->size.value_or(0) : 0;
  }
  check_assumptions(kernel.info, block, sizes);
}

backend::Stream& checked_stream(const KernelState& kernel, const Stream& stream) {
  const auto& state = Access::state(stream);
  if (!state || state->device != kernel.device)
    reject_launch(kernel, "the stream was not made or adopted by the kernel's own Device");
  return state->backend();
}

backend::Stream& stream_of(const KernelState& kernel, const LaunchConfig& config) {
  return config.stream ? checked_stream(kernel, *config.stream)
                       : kernel.device->backend->default_stream();
}

bool is_on_host(const KernelState& kernel) { return kernel.device->info.host_memory; }

void check_time_limit(const KernelState& kernel, std::chrono::milliseconds limit) {
  if (limit.count() <= 0) reject_launch(kernel, "time_limit must be above zero");
  if (!is_on_host(kernel))
    reject_launch(
        kernel,
        formatted("{} cannot stop a kernel, so it takes no time_limit. An emulated device does.",
                  kernel.device->description()));
}

/// The result points into `block` and `buffers`.
backend::Dispatch make_dispatch(const KernelState& kernel, const LaunchConfig& config,
                                std::span<const Argument> arguments, std::span<std::byte> block,
                                std::vector<backend::BufferArgument>& buffers) {
  backend::Dispatch dispatch{.grid = checked_extent(kernel, "grid", config.grid),
                             .block = checked_extent(kernel, "block", config.block),
                             .arguments = block,
                             .cooperative = config.cooperative,
                             .stack_bytes = checked_stack(kernel, config.stack_bytes),
                             .time_limit = config.time_limit};
  if (config.time_limit) check_time_limit(kernel, *config.time_limit);
  check_shape(kernel, config, dispatch.grid, dispatch.block);
  kernel.packer.pack(arguments, block);
  check_specialisation(kernel, arguments, block);

  check_lds(kernel, config.shared_bytes);
  const std::uint64_t dynamic_lds =
      kernel.packer.place_lds(block, kernel.backend->dynamic_lds_start(), config.shared_bytes);
  check_lds(kernel, dynamic_lds);
  dispatch.shared_bytes = static_cast<std::uint32_t>(dynamic_lds);
  kernel.backend->check(dispatch);
  if (config.cooperative) check_resident(kernel, config, dispatch);

  if (is_on_host(kernel)) {
    buffers.clear();
    for (std::size_t index = 0; index < arguments.size(); ++index)
      if (const auto memory = kernel.packer.memory_of(index, arguments[index]))
        buffers.push_back(*memory);
    dispatch.buffers = buffers;
  }
  return dispatch;
}

std::vector<backend::BufferArgument> host_memory_in(const KernelState& kernel,
                                                    std::span<const Argument> arguments) {
  std::vector<backend::BufferArgument> ranges;
  for (std::size_t index = 0; index < arguments.size(); ++index)
    if (kernel.packer.is_host_memory(index, arguments[index]))
      ranges.push_back(*kernel.packer.memory_of(index, arguments[index]));
  return ranges;
}

void launch_staged(const KernelState& kernel, const backend::Dispatch& dispatch,
                   std::span<std::byte> block, backend::Stream& stream,
                   const std::vector<backend::BufferArgument>& ranges) {
  if (stream.is_capturing())
    kernel.packer.reject(ranges.front().index,
                         "is host memory, which a launch that is being captured cannot use. Pass a "
                         "Buffer, from Device::upload.");
  const detail::Staging staging(kernel.device, ranges);
  for (const backend::BufferArgument& range : ranges) {
    const void* address = staging.device_address(range);
    std::memcpy(&block[kernel.info.arguments[range.index].offset], &address, sizeof address);
  }
  check_assumptions(kernel.info, block);  // the copies keep an alignment only up to a buffer's own
  staging.copy_in(stream);
  kernel.backend->launch(dispatch, stream);
  staging.copy_back(stream);
  stream.synchronize();
}

}  // namespace

struct detail::PreparedState {
  struct Packed {
    std::vector<std::byte> block;
    std::vector<backend::BufferArgument> buffers;
  };

  std::shared_ptr<const KernelState> kernel;
  LaunchConfig config;
  std::vector<Argument> arguments;
  backend::Stream* stream = nullptr;
  backend::Dispatch dispatch;
  Packed current;
  Packed spare;  ///< Takes a change, so that `current` survives one that is refused.

  void pack() {
    spare.block.resize(kernel->packer.block_size());
    const backend::Dispatch next =
        make_dispatch(*kernel, config, arguments, spare.block, spare.buffers);
    for (std::size_t index = 0; index < arguments.size(); ++index)
      if (!is_on_host(*kernel) && kernel->packer.is_host_memory(index, arguments[index]))
        kernel->packer.reject(index, "is host memory, which a prepared launch on a GPU cannot "
                                     "use. Pass a Buffer, from Device::upload.");
    dispatch = next;
    std::swap(current, spare);
  }
};

const KernelInfo& Kernel::info() const { return state_->info; }

const CodeObject& Kernel::code() const { return state_->code; }

void Kernel::launch_with(const LaunchConfig& config, std::span<const Argument> arguments) const {
  const KernelState& kernel = *state_;
  Scratch<std::byte, 4096> scratch(kernel.packer.block_size());
  const std::span block = scratch.span();

  std::vector<backend::BufferArgument> buffers;
  const backend::Dispatch dispatch = make_dispatch(kernel, config, arguments, block, buffers);
  backend::Stream& stream = stream_of(kernel, config);
  if (!is_on_host(kernel)) buffers = host_memory_in(kernel, arguments);
  if (is_on_host(kernel) || buffers.empty())
    kernel.backend->launch(dispatch, stream);
  else
    launch_staged(kernel, dispatch, block, stream, buffers);
}

PreparedLaunch Kernel::prepare_with(const LaunchConfig& config,
                                    std::span<const Argument> arguments) const {
  auto state = std::make_unique<detail::PreparedState>();
  state->kernel = state_;
  state->config = config;
  state->arguments.assign(arguments.begin(), arguments.end());
  state->stream = &stream_of(*state_, config);
  state->pack();
  return Access::make<PreparedLaunch>(std::move(state));
}

std::vector<Argument> Kernel::unpack(std::span<const std::byte> packed) const {
  return state_->packer.unpack(packed);
}

std::uint64_t Kernel::resident_workgroups(Dim3 block, std::size_t shared_bytes) const {
  const Extent checked = checked_extent(*state_, "block", block);
  check_shape(*state_, {.block = block}, {1, 1, 1}, checked);
  check_lds(*state_, shared_bytes);
  return most_resident(*state_, checked, shared_bytes);
}

PreparedLaunch::PreparedLaunch() = default;
PreparedLaunch::PreparedLaunch(PreparedLaunch&& other) noexcept = default;
PreparedLaunch& PreparedLaunch::operator=(PreparedLaunch&& other) noexcept = default;
PreparedLaunch::~PreparedLaunch() = default;

void PreparedLaunch::launch() const {
  state_->kernel->backend->launch(state_->dispatch, *state_->stream);
}

void PreparedLaunch::launch(const Stream& stream) const {
  state_->kernel->backend->launch(state_->dispatch, checked_stream(*state_->kernel, stream));
}

void PreparedLaunch::set_argument(std::size_t index, const Argument& argument) {
  if (index >= state_->arguments.size())
    reject_launch(*state_->kernel, formatted("there is no argument {}: it takes {}, counted from 0",
                                             index, state_->arguments.size()));
  Argument previous = std::exchange(state_->arguments[index], argument);
  try {
    state_->pack();
  } catch (...) {
    state_->arguments[index] = std::move(previous);
    throw;
  }
}

}  // namespace wavejit
