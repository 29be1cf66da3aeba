// The bits of an instruction's `TSFlags` that say where it runs. LLVM installs no header with them.
#pragma once

#include <llvm/CodeGen/MachineInstr.h>

namespace wavejit::mends {

enum class Trait : std::uint8_t {
  vector_alu = 1,
  dpp = 15,
  scalar_memory = 19,
  sampler = 22,
  counts_as_memory = 32,
  counts_as_lds = 34,
};

inline bool has_trait(const llvm::MachineInstr& instruction, Trait trait) {
  return (instruction.getDesc().TSFlags >> static_cast<unsigned>(trait) & 1) != 0;
}

/// A load from global memory straight into LDS.
inline bool is_lds_transfer(const llvm::MachineInstr& instruction) {
  return has_trait(instruction, Trait::counts_as_memory) &&
         has_trait(instruction, Trait::vector_alu);
}

}  // namespace wavejit::mends
