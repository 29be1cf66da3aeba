#pragma once

#include <wavejit/code_object.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

struct MachineInstruction {
  std::uint64_t address = 0;
  unsigned size = 0;
  std::string text;
  std::optional<std::uint64_t> branch_target;
};

struct MachineFunction {
  std::string name;
  std::vector<MachineInstruction> instructions;
};

/// LLVM reads the code of gfx8 and later.
bool can_disassemble(std::string_view arch);

/// One kernel, or for an empty name every function, in the order of their addresses.
std::vector<MachineFunction> decode_functions(const CodeObject& code, std::string_view kernel);

/// Code that starts at `address`. Its text names the halves of registers, where the GPU has them.
std::vector<MachineInstruction> decode_instructions(std::string_view processor, unsigned wave_size,
                                                    std::uint64_t address, std::string_view bytes);

}  // namespace wavejit
