#pragma once

#include "emulator/isa/wave.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Twine.h>
#include <llvm/Support/MathExtras.h>

#include <functional>
#include <string>

namespace wavejit::emulator::isa {

/// What the meaning of an instruction can depend on.
struct Gpu {
  std::string processor;
  unsigned generation = 9;
  unsigned wave_size = 64;

  [[nodiscard]] Operand mask_register(unsigned first) const {
    return scalar_operand(first, wave_size / 32);
  }
};

using Action = std::function<void(Wave&)>;

struct Instruction {
  Action run;
  llvm::SmallVector<Span, 6> registers;  ///< All that it names, but for a load's destination.
  const Instruction* branch = nullptr;
  u32 place = 0;            ///< Its offset in the code object.
  std::uint16_t vgprs = 0;  ///< How many of each kind it needs the wave to have.
  std::uint16_t agprs = 0;
  bool writes_global = false;
  bool watches = false;  ///< It reads what others may change.
  bool acquires = false;
  bool calls = false;
  std::optional<u64> branch_target;
  std::string text;
};

/// What a family needs in order to give a statement its meaning.
struct Binding {
  Statement& statement;
  const Gpu& gpu;
  Instruction& instruction;
  u32 word;          ///< The first of its encoding.
  u64 next_address;  ///< On the host.
};

// The families. Each returns nothing for another's mnemonic, and may throw `Unsupported`.
Action bind_control(const Binding& binding);
Action bind_scalar_alu(const Binding& binding);
Action bind_scalar_load(const Binding& binding);
Action bind_cross_lane(const Binding& binding);
Action bind_matrix(const Binding& binding);
Action bind_small_floats(const Binding& binding);
Action bind_vector_memory(const Binding& binding);
Action bind_lds(const Binding& binding);
Action bind_vector_alu(const Binding& binding);
Action bind_dual(const Binding& first, const Binding& second);

/// Whether `name` is one of the words in `names`.
bool is_among(StringRef name, StringRef names);

}  // namespace wavejit::emulator::isa
