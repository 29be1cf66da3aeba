// The vector instructions that move values between lanes or registers, and compute nothing.
#include "emulator/isa/instruction.h"

#include <algorithm>

namespace wavejit::emulator::isa {
namespace {

using Row = std::array<u32, row>;

Row copy_of(const Wave& wave, const Operand& operand) {
  Row values{};
  for (unsigned lane = 0; lane < wave.lanes; ++lane) values[lane] = wave.read_word(operand, lane);
  return values;
}

Action bind_row_permute(Statement& statement, StringRef name) {
  // These two bits of `op_sel` are DPP's `fi` and `bound_ctrl`.
  const u32 controls = statement.take_list("op_sel").value_or(0);
  const bool by_lane = name.contains("_var");
  return [=, to = statement.operand(0), from = statement.operand(1),
          low = statement.operand(2).as('u'), high = statement.operands.back().as('u'),
          other_row = name.contains("x16") ? 16U : 0U](Wave& wave) {
    const Row values = copy_of(wave, from);
    const u64 readable = controls & 1 ? wave.all_lanes() : wave.exec();
    for_each_lane(wave.exec(), [&](unsigned lane) {
      const u32 selector = by_lane ? wave.read_word(low, lane)
                                   : wave.read_word(lane % 16 < 8 ? low : high, 0) >> lane % 8 * 4;
      const unsigned source = ((lane & ~15U) ^ other_row) | (selector & 15);
      if (readable >> source & 1)
        wave.vector(to.first)[lane] = values[source];
      else if (controls & 2)
        wave.vector(to.first)[lane] = 0;
    });
  };
}

/// The upper lanes of the first register change places with the lower lanes of the second.
Action bind_row_swap(Statement& statement, unsigned distance) {
  const bool reads_zero = statement.take("bound_ctrl").has_value();
  const bool reads_inactive = statement.take("fi").has_value();
  return [=, operands = std::array{statement.operand(0), statement.operand(1)}](Wave& wave) {
    const std::array values{copy_of(wave, operands[0]), copy_of(wave, operands[1])};
    const u64 readable = reads_inactive ? wave.all_lanes() : wave.exec();
    for_each_lane(wave.exec(), [&](unsigned lane) {
      const unsigned written = lane & distance ? 0 : 1;
      const bool exists = (readable >> (lane ^ distance) & 1) != 0;
      if (exists || reads_zero)
        wave.vector(operands[written].first)[lane] =
            exists ? values[1 - written][lane ^ distance] : 0;
    });
  };
}

Action bind_swap(const Operand& a, const Operand& b, u32 mask) {
  const auto shift_of = [](const Operand& it) { return it.half == Operand::Half::high ? 16U : 0U; };
  return [=, a_shift = shift_of(a), b_shift = shift_of(b)](Wave& wave) {
    for_each_lane(wave.exec(), [&](unsigned lane) {
      u32& x = wave.vector(a.first)[lane];
      u32& y = wave.vector(b.first)[lane];
      const u32 difference = (x >> a_shift ^ y >> b_shift) & mask;
      x ^= difference << a_shift;
      y ^= difference << b_shift;
    });
  };
}

Action bind_relative_move(Operand to, Operand from, StringRef name) {
  return [=, moves_source = name != "v_movreld_b32",
          moves_destination = name != "v_movrels_b32"](Wave& wave) {
    const u64 index = wave.scalars[scalar::m0];
    Operand source = from;
    if (moves_source) source.first = from.first + index < first_agpr ? from.first + index : 0;
    const u64 destination = to.first + (moves_destination ? index : 0);
    if (destination >= first_agpr) return;  // out of range, a write is dropped
    for_each_lane(wave.exec(), [&](unsigned lane) {
      wave.vector(destination)[lane] = wave.read_word(source, lane);
    });
  };
}

}  // namespace

Action bind_cross_lane(const Binding& binding) {
  Statement& statement = binding.statement;
  const StringRef name = statement.mnemonic;
  if (!name.starts_with("v_") || statement.operands.size() < 2) return {};
  const Operand to = statement.operand(0);
  const Operand from = statement.operand(1).as('u');
  if (name == "v_readfirstlane_b32")
    return [=](Wave& wave) {
      wave.write(to, wave.read_word(from, std::countr_zero(wave.exec()) % 64));
    };
  if (name == "v_readlane_b32")
    return [=, lane = statement.operand(2)](Wave& wave) {
      wave.write(to, wave.read_word(from, wave.read(lane) % wave.lanes));
    };
  if (name == "v_writelane_b32")
    return [=, lane = statement.operand(2)](Wave& wave) {
      wave.vector(to.first)[wave.read(lane) % wave.lanes] = wave.read(from);
    };
  if (name == "v_permlane64_b32") {
    return [=](Wave& wave) {
      if (wave.lanes == 32) return;  // as the manual says, it then does nothing
      const Row values = copy_of(wave, from);
      for_each_lane(wave.exec(),
                    [&](unsigned lane) { wave.vector(to.first)[lane] = values[lane ^ 32]; });
    };
  }
  if (name == "v_permlane16_swap_b32") return bind_row_swap(statement, 16);
  if (name == "v_permlane32_swap_b32") return bind_row_swap(statement, 32);
  if (name.starts_with("v_permlane16_") || name.starts_with("v_permlanex16_"))
    return bind_row_permute(statement, name);
  if (name == "v_swap_b32") return bind_swap(to, from, ~0U);
  if (name == "v_swap_b16") return bind_swap(to, from, 0xffff);
  if (name.starts_with("v_movrel") && !name.contains("_2_"))
    return bind_relative_move(to, from, name);
  return {};
}

}  // namespace wavejit::emulator::isa
