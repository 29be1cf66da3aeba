#include "emulator/isa/code.h"

#include "code_object/disassembly.h"
#include "emulator/isa/hazards.h"
#include "support/text.h"

#include <algorithm>
#include <cstring>

namespace wavejit::emulator::isa {
namespace {

void note_registers(const Statement& statement, Instruction& instruction) {
  for (const Operand& operand : statement.operands) {
    if (!operand.is_register()) continue;
    instruction.registers.emplace_back(operand);
    const std::uint16_t end = operand.first + operand.count;
    if (operand.first >= first_agpr)
      instruction.agprs = std::max<std::uint16_t>(instruction.agprs, end - first_agpr);
    else if (operand.is_vector())
      instruction.vgprs = std::max(instruction.vgprs, end);
  }
}

Action action_of(Instruction& instruction, const Gpu& gpu, const std::byte* bytes, unsigned size) {
  const auto [left, right] = StringRef(instruction.text).split(" :: ");
  Statement statement(left);
  note_registers(statement, instruction);
  Binding binding{statement, gpu, instruction, 0, reinterpret_cast<std::uintptr_t>(bytes + size)};
  std::memcpy(&binding.word, bytes, std::min(size, 4U));
  if (!right.empty()) {
    Statement second(right);
    note_registers(second, instruction);
    return bind_dual(binding, {second, gpu, instruction, binding.word, binding.next_address});
  }
  for (const auto family :
       {bind_control, bind_vector_memory, bind_lds, bind_scalar_load, bind_scalar_alu,
        bind_cross_lane, bind_matrix, bind_small_floats, bind_vector_alu}) {
    if (Action action = family(binding)) {
      statement.require_understood();
      return action;
    }
  }
  return {};
}

Action refusing(std::string text) {
  return [text = std::move(text)](Wave& wave) { wave.fail(FindingKind::unsupported, text); };
}

std::span<const Instruction> starting_at(std::span<const Instruction> code, u64 offset) {
  const auto found = std::ranges::lower_bound(code, offset, {}, &Instruction::place);
  if (found == code.end() || found->place != offset || found->text.empty()) return {};
  return {found, code.end()};
}

}  // namespace

std::vector<Instruction> Code::decode(std::span<const std::byte> bytes) const {
  const u64 start = bytes.data() - image_.base();
  std::vector<MachineInstruction> decoded =
      decode_instructions(gpu_.processor, gpu_.wave_size, start,
                          {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  std::vector<Instruction> code(decoded.size() + 1);
  for (auto [from, to] : llvm::zip(decoded, code)) {
    to.place = from.address;
    to.branch_target = from.branch_target;
    to.text = std::move(from.text);
    try {
      if (to.text.starts_with(".byte"))
        to.run = refusing(formatted("these bytes are no instruction of {}", gpu_.processor));
      else
        to.run = action_of(to, gpu_, image_.base() + from.address, from.size);
      if (!to.run) to.run = refusing("the gcn device does not support this instruction");
    } catch (const Unsupported& what) {
      to.run = refusing(
          formatted("the gcn device does not support {} in this instruction", what.what()));
    }
  }
  // A wave that runs off the end goes on in whatever follows.
  code.back().place = start + bytes.size();
  code.back().run =
      [next = reinterpret_cast<std::uintptr_t>(bytes.data() + bytes.size())](Wave& wave) {
        wave.target = next;
        wave.request = Request::jump;
      };
  for (Instruction& instruction : code)
    if (instruction.branch_target)
      instruction.branch = starting_at(code, *instruction.branch_target).data();
  mark_hazards(code, gpu_);
  return code;
}

std::span<const Instruction> Code::from(u64 offset) {
  std::unique_lock lock(mutex_);
  if (const auto known = entries_.find(offset); known != entries_.end()) return known->second;
  const std::span<const std::byte> bytes = image_.code_around(offset);
  if (bytes.empty()) return {};
  if (!functions_.contains(bytes.data())) {
    lock.unlock();
    std::vector<Instruction> code = decode(bytes);
    lock.lock();
    functions_.try_emplace(bytes.data(), std::move(code));
  }
  return entries_[offset] = starting_at(functions_[bytes.data()], offset);
}

}  // namespace wavejit::emulator::isa
