#include "codegen/mends/mends.h"

#include <llvm/IR/Module.h>

#include <array>

namespace wavejit::mends {
namespace {

// clang-format off
constexpr auto rewrites = std::to_array<void (*)(const Unit&)>({
    split_odd_buffer_accesses,
    trap_at_unreachable_ends,
    mask_workgroup_y,
    give_powers_their_signs,
    supply_missing_lowerings,
    scalarise_odd_elements,
    [](const Unit& unit) { llvm::for_each(unit.module, round_integers_once); },
    narrow_exec_reads,
    loosen_tail_calls,
    pass_scalars_plainly,
    [](const Unit& unit) { prepare_fat_pointers(unit.module); },
});
// clang-format on

}  // namespace

void rewrite(const Unit& unit) {
  for (const auto mend : rewrites) mend(unit);
}

}  // namespace wavejit::mends
