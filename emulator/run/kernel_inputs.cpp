#include "emulator/run/kernel_inputs.h"

#include <algorithm>

namespace wavejit::emulator {
namespace {

template <class T>
void put(std::span<std::byte> block, std::size_t offset, const T& value) {
  std::ranges::copy(std::as_bytes(std::span(&value, 1)), block.data() + offset);
}

/// HIP launches every grid with three, whatever its shape.
constexpr std::uint16_t dimensions = 3;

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
void fill_hidden_arguments(std::span<std::byte, 256> hidden, const Launch& launch,
                           const Printer& printer) {
  if (launch.kernel.code_object_version < 5) {
    const bool buffered = !launch.kernel.printf_formats.empty();
    put(hidden, 24, buffered ? printer.printf_buffer() : printer.hostcall_buffer());
    put(hidden, 48, &launch.grid_barrier);
    return;
  }
  put(hidden, 0, launch.dispatch.grid);
  for (unsigned axis = 0; axis < 3; ++axis)
    put(hidden, 12 + 2 * axis, static_cast<std::uint16_t>(launch.dispatch.block[axis]));
  put(hidden, 64, dimensions);
  put(hidden, 72, printer.printf_buffer());
  put(hidden, 80, printer.hostcall_buffer());
  put(hidden, 88, &launch.grid_barrier);
  put(hidden, 120, launch.dispatch.shared_bytes);
}

}  // namespace wavejit::emulator
