#include "runtime/hip/kernel.h"

#include "support/fork_gate.h"
#include "support/text.h"
#include "target/occupancy.h"

#include <wavejit/error.h>

#include <array>

namespace wavejit::hip {

void Kernel::check(const backend::Dispatch& dispatch) const {
  const Api& api = context_.api;
  const auto refuse = [&](std::string_view what) {
    throw LaunchError(formatted("kernel {}: HIP device {}, with {}, has no {}",
                                in_quotes(info_.name), context_.ordinal, api.path, what),
                      info_.name);
  };
  if (dispatch.stack_bytes && (api.get_limit == nullptr || api.set_limit == nullptr))
    refuse("way to set the size of a stack");
  if (dispatch.cooperative && (api.launch_cooperative == nullptr ||
                               context_.attribute(hipDeviceAttributeCooperativeLaunch) != 1))
    refuse("cooperative launches");
}

std::uint64_t Kernel::resident_workgroups(std::uint32_t block_size,
                                          std::uint32_t shared_bytes) const {
  const unsigned units = context_.attribute(hipDeviceAttributeMultiprocessorCount);
  if (context_.api.resident_per_unit == nullptr) return 0;
  const Context::Current current(context_);
  int in_one_unit = 0;
  context_.api.check(context_.api.resident_per_unit(&in_one_unit, function_,
                                                    static_cast<int>(block_size), shared_bytes),
                     "ask HIP for a kernel's occupancy");
  // HIP leaves out the trap handler's registers, and so may promise too many. It counts a pair of
  // RDNA's compute units as one.
  const std::optional<ComputeUnit> unit = compute_unit(arch_, info_.wave_size, info_.cu_mode);
  if (!unit) return std::uint64_t{units} * in_one_unit;
  return std::min(std::uint64_t{units} * in_one_unit,
                  wavejit::resident_workgroups(arch_, info_,
                                               unit->generation >= 10 ? 2 * units : units,
                                               block_size, shared_bytes));
}

/// HIP has one size for a GPU, which includes the fixed frame. It is only ever raised, since the
/// host's own kernels, and launches that a graph has captured, may count on it.
void Kernel::provide_stack(std::uint32_t dynamic_bytes) const {
  const Api& api = context_.api;
  if (api.get_limit == nullptr || api.set_limit == nullptr) return;
  constexpr int stack_limit = 0;  // hipLimitStackSize, which old headers lack
  const std::size_t needed = std::min(info_.scratch_bytes + dynamic_bytes,
                                      launch_limits(arch_, info_.wave_size).stack_bytes);
  static ForkSafeMutex mutex;
  const std::scoped_lock lock(mutex);
  std::size_t present = 0;
  api.check(api.get_limit(&present, stack_limit), "read the size of HIP's stack");
  if (present < needed)
    api.check(api.set_limit(stack_limit, needed), "raise the size of HIP's stack");
}

hipError_t Kernel::launch_plainly(const backend::Dispatch& dispatch, hipStream_t stream) const {
  std::size_t size = dispatch.arguments.size();
  std::array<void*, 5> extra{HIP_LAUNCH_PARAM_BUFFER_POINTER,
                             const_cast<std::byte*>(dispatch.arguments.data()),
                             HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  const auto& grid = dispatch.grid;
  const auto& block = dispatch.block;
  return context_.api.module_launch_kernel(function_, grid[0], grid[1], grid[2], block[0], block[1],
                                           block[2], dispatch.shared_bytes, stream, nullptr,
                                           size > 0 ? extra.data() : nullptr);
}

/// This call takes no packed buffer.
hipError_t Kernel::launch_cooperatively(const backend::Dispatch& dispatch,
                                        hipStream_t stream) const {
  std::vector<void*> values;
  values.reserve(info_.arguments.size());
  for (const ArgumentInfo& argument : info_.arguments)
    values.push_back(const_cast<std::byte*>(dispatch.arguments.data()) + argument.offset);
  const auto& grid = dispatch.grid;
  const auto& block = dispatch.block;
  return context_.api.launch_cooperative(function_, grid[0], grid[1], grid[2], block[0], block[1],
                                         block[2], dispatch.shared_bytes, stream, values.data());
}

void Kernel::launch(const backend::Dispatch& dispatch, backend::Stream& stream) {
  const Context::Current current(context_);
  if (dispatch.cooperative && stream.is_capturing())
    throw LaunchError(formatted("kernel {}: the stream is being captured, and HIP would run a "
                                "cooperative launch at once and leave it out of the graph",
                                in_quotes(info_.name)),
                      info_.name);
  if (info_.dynamic_stack)
    provide_stack(dispatch.stack_bytes.value_or(backend::default_stack_bytes));
  auto* handle = static_cast<hipStream_t>(stream.native_handle());
  const hipError_t error = dispatch.cooperative ? launch_cooperatively(dispatch, handle)
                                                : launch_plainly(dispatch, handle);
  if (error == hipSuccess) return;
  const std::string message =
      formatted("cannot launch kernel {}: {}", in_quotes(info_.name), context_.api.explain(error));
  if (error == hipErrorCooperativeLaunchTooLarge) throw LaunchError(message, info_.name);
  throw DeviceError(message, info_.name);
}

}  // namespace wavejit::hip
