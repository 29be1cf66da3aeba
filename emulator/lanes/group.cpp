#include "emulator/lanes/group.h"

#include "emulator/check/bounds.h"
#include "emulator/run/kernel_inputs.h"

#include <algorithm>
#include <new>

namespace wavejit::emulator {

Group& make_group(std::byte* memory, const Launch& launch, const KernelPlan& plan,
                  const Printer& printer) {
  Group& group = *new (memory) Group{};
  group.block = launch.dispatch.block;
  group.dispatch_id = launch.id;
  group.dynamic_stack_bytes = launch.dispatch.stack_bytes.value_or(UINT32_MAX);
  if (launch.dispatch.cooperative)
    group.grid_arrivals = reinterpret_cast<std::uint32_t*>(&launch.grid_barrier.arrivals);
  group.static_lds_bytes = plan.static_lds_bytes;
  group.lds_bytes = group.static_lds_bytes + launch.dispatch.shared_bytes;
  // A GPU hands out LDS in pieces, and an overrun within the last one goes unpunished.
  if (!launch.host.bounds) group.lds_bytes = (group.lds_bytes + 511) / 512 * 512;
  fill_dispatch_packet(group.dispatch_packet, launch, &group + 1);
  fill_hidden_arguments(group.hidden_arguments, launch, printer);

  const std::span arguments(memory + sizeof(Group), plan.argument_bytes);
  const auto given =
      launch.dispatch.arguments.first(std::min(arguments.size(), launch.dispatch.arguments.size()));
  std::fill(std::ranges::copy(given, arguments.begin()).out, arguments.end(), std::byte{0});
  std::ranges::copy(group.hidden_arguments, arguments.data() + arguments.size());

  auto* extents = new (memory + plan.extents_offset()) Extent[plan.argument_count];
  for (const backend::BufferArgument& buffer : launch.dispatch.buffers) {
    const std::optional<Region> region = region_behind(buffer, launch.host.allocations);
    if (!region || buffer.index >= plan.argument_count) continue;
    const std::uint64_t size =
        region->start + region->size - reinterpret_cast<std::uintptr_t>(buffer.data);
    extents[buffer.index] = {size, region->writable ? size : 0};
  }
  return group;
}

}  // namespace wavejit::emulator
