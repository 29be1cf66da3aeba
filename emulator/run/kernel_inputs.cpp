#include "emulator/run/kernel_inputs.h"

#include <algorithm>
#include <cstring>

namespace wavejit::emulator {
namespace {

template <class T>
void put(std::span<std::byte> block, std::size_t offset, const T& value) {
  std::ranges::copy(std::as_bytes(std::span(&value, 1)), block.data() + offset);
}

/// HIP launches every grid with three, whatever its shape.
constexpr std::uint16_t dimensions = 3;

void* heap_of(Host& host) {
  std::call_once(host.has_heap, [&] {
    constexpr std::size_t heap_bytes = 128 << 10;
    host.heap = host.allocations.allocate(heap_bytes);
    if (host.heap != nullptr) std::memset(host.heap, 0, heap_bytes);
  });
  return host.heap;
}

}  // namespace

void fill_dispatch_packet(std::span<std::byte, 64> packet, const Launch& launch,
                          const void* arguments) {
  constexpr std::uint16_t kernel_dispatch = 2;
  put(packet, 0, kernel_dispatch);
  put(packet, 2, dimensions);
  for (unsigned axis = 0; axis < 3; ++axis) {
    put(packet, 4 + 2 * axis, static_cast<std::uint16_t>(launch.dispatch.block[axis]));
    put(packet, 12 + 4 * axis, launch.dispatch.block[axis] * launch.dispatch.grid[axis]);
  }
  put(packet, 24, launch.kernel.info.scratch_bytes);
  put(packet, 28, launch.kernel.static_lds_bytes + launch.dispatch.shared_bytes);
  put(packet, 40, arguments);
}

/// The metadata lists only what the optimised kernel reads, so this goes by the fixed layouts.
void fill_hidden_arguments(std::span<std::byte, hidden_argument_bytes> hidden, const Launch& launch,
                           const Printer& printer) {
  const HiddenLayout layout = hidden_layout(launch.kernel.code_object_version);
  const auto put_if = [&](std::optional<unsigned> offset, const auto& value) {
    if (offset) put(hidden, *offset, value);
  };
  put(hidden, layout.hostcall_buffer, printer.hostcall_buffer());
  if (!launch.kernel.printf_formats.empty() || layout.printf_buffer != layout.hostcall_buffer)
    put(hidden, layout.printf_buffer, printer.printf_buffer());
  put(hidden, layout.grid_barrier, &launch.grid_barrier);
  std::array<std::uint16_t, 3> block{};
  std::ranges::copy(launch.dispatch.block, block.begin());
  put_if(layout.block_counts, launch.dispatch.grid);
  put_if(layout.group_sizes, block);
  put_if(layout.grid_dimensions, dimensions);
  put_if(layout.dynamic_lds_size, launch.dispatch.shared_bytes);
  if (std::ranges::count(launch.kernel.info.hidden_arguments, "hidden_heap_v1",
                         &ArgumentInfo::kind) != 0)
    put_if(layout.heap, heap_of(launch.host));
}

}  // namespace wavejit::emulator
