#include "emulator/check/gaps.h"

#include "emulator/check/bounds.h"
#include "runtime/strided_layout.h"
#include "support/text.h"

namespace wavejit::emulator {

std::optional<Finding> check_gaps(std::span<const backend::BufferArgument> buffers,
                                  const CheckedAccess& access) {
  // LLVM may have widened a load that is machine code.
  const std::uint64_t size = (access.kind & access::may_be_atomic) != 0 ? 1 : access.size;
  const backend::BufferArgument* missed = nullptr;
  for (const backend::BufferArgument& buffer : buffers) {
    const auto start = reinterpret_cast<std::uintptr_t>(buffer.data);
    const std::uint64_t offset = access.address - start;
    if (offset >= buffer.size.value_or(0) || (access.origin != 0 && access.origin != start))
      continue;
    if (buffer.layout == nullptr || buffer.layout->covers(offset, size)) return {};
    missed = &buffer;
  }
  if (missed == nullptr) return {};
  return Finding{FindingKind::out_of_bounds, access.item, access.place,
                 formatted("out-of-bounds {} at offset {} of the buffer in argument {}, in a gap "
                           "between the elements of that strided view",
                           verb_of(access.kind),
                           access.address - reinterpret_cast<std::uintptr_t>(missed->data),
                           missed->index)};
}

}  // namespace wavejit::emulator
