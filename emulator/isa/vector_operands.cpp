#include "emulator/isa/vector_operands.h"

#include "emulator/isa/vector_ops.h"
#include "emulator/ops/lane_ops.h"
#include "emulator/ops/minifloat.h"

#include <cmath>
#include <cstring>

namespace wavejit::emulator::isa {
namespace {

template <class Change>
void change_each(u32* to, const u32* from, unsigned lanes, const Change& change) {
  for (unsigned lane = 0; lane < (lanes & ~31U); ++lane) to[lane] = change(from[lane], lane);
}

u32 bit_of(u64 mask, unsigned lane) {
  return static_cast<u32>(lane < 32 ? mask : mask >> 32) >> lane % 32 & 1;
}

u32 sign_extended(u32 bits, unsigned width) {
  return static_cast<i32>(bits << (32 - width)) >> (32 - width);
}

/// The bits of the exponent, in the word that has them. 0 if the type's denormals stay.
u32 flushed_exponent(char type, u32 modes, bool is_output) {
  const unsigned shift = is_output ? 1 : 0;
  if (type == 'f') return (modes & mode::f32_denormal_inputs << shift) == 0 ? 0x7f800000 : 0;
  if ((modes & mode::other_denormal_inputs << shift) != 0) return 0;
  return type == 'h' ? 0x7c00 : type == 'd' ? 0x7ff00000 : 0;
}

void flush(u32* values, char type, u32 exponent, unsigned lanes) {
  u32* top = type == 'd' ? values + row : values;
  const u32 sign = type == 'h' ? 0x8000 : 0x80000000;
  if (type == 'd')
    change_each(values, values, lanes,
                [=](u32 low, unsigned lane) { return top[lane] & exponent ? low : 0; });
  change_each(top, top, lanes,
              [=](u32 bits, unsigned) { return bits & exponent ? bits : bits & sign; });
}

/// With the index that `s_set_gpr_idx_on` has set.
u32* registers_of(const Operand& operand, unsigned index_bit, const Wave& wave) {
  const u32 m0 = wave.scalars[scalar::m0];
  if ((wave.mode & mode::indexes_registers) == 0 || (m0 >> index_bit & 1) == 0)
    return wave.vector(operand.first);
  const unsigned number = operand.first + (m0 & 0xff);
  return wave.vector(number < first_agpr ? number : 0);
}

const u32* gather(const Source& source, const Wave& wave, u32* spare, u64& writing) {
  const Operand& operand = source.operand;
  const unsigned words = is_wide(source.type) ? 2 : 1;
  if (!operand.is_vector()) {
    u64 value = wave.read(operand);
    if (source.type == 'E') value = wave.mode & mode::ieee;
    if (source.type == 'R') value = wave.rough;
    if (source.type == 'L')
      change_each(spare, spare, wave.lanes, [](u32, unsigned lane) { return lane; });
    else if (source.type == 'm')
      change_each(spare, spare, wave.lanes,
                  [=](u32, unsigned lane) { return bit_of(value, lane); });
    else
      for (unsigned word = 0; word < words; ++word)
        std::fill_n(spare + word * row, row, value >> 32 * word);
    return spare;
  }
  const u32* values = registers_of(operand, source.index_bit, wave);
  if (!source.pattern) return values;
  const LanePattern& pattern = *source.pattern;
  const u64 readable = pattern.reads_inactive ? wave.all_lanes() : wave.exec();
  writing &= pattern.writes;
  for (unsigned lane = 0; lane < wave.lanes; ++lane) {
    const std::int8_t from = pattern.sources[lane];
    const bool exists = from != LanePattern::none && (readable >> from & 1) != 0;
    for (unsigned word = 0; word < words; ++word)
      spare[word * row + lane] = exists ? values[word * row + from] : 0;
    if (!exists && !pattern.reads_zero) writing &= ~(u64{1} << lane);
  }
  return spare;
}

const u32* fetch_source(const Source& source, const Wave& wave, u32* spare, u64& writing) {
  const unsigned lanes = wave.lanes;
  const char type = source.type;
  const u32* values = gather(source, wave, spare, writing);
  const auto change = [&](const auto& function) {
    change_each(spare, values, lanes, [&](u32 bits, unsigned) -> u32 { return function(bits); });
    values = spare;
  };
  if (const unsigned width = source.field.width; width != 32) {
    const unsigned shift = source.field.shift;
    if (source.operand.sext)
      change([=](u32 bits) { return sign_extended(bits >> shift, width); });
    else
      change([=](u32 bits) { return bits >> shift & ~(~0U << width); });
  }
  if (type == 'H' || type == 'B' || type == 'W')
    change([shifts = source.pair_shifts, signs = source.pair_signs](u32 bits) {
      return ((bits >> shifts[0] & 0xffff) | bits >> shifts[1] << 16) ^ signs;
    });
  if (is_narrow(type)) change([](u32 bits) { return bits & 0xffff; });

  const u32 exponent = flushed_exponent(type, wave.mode, /*is_output=*/false);
  if (source.operand.abs || source.operand.neg || exponent != 0) {
    if (values != spare) std::memcpy(spare, values, (is_wide(type) ? 2 : 1) * row * sizeof(u32));
    values = spare;
    u32* top = is_wide(type) ? spare + row : spare;
    const u32 sign = is_narrow(type)              ? 0x8000
                     : type == 'H' || type == 'B' ? 0x80008000
                                                  : 0x80000000;
    const u32 kept = source.operand.abs ? ~sign : ~0U;
    const u32 flipped = source.operand.neg ? sign : 0;
    change_each(top, top, lanes, [=](u32 bits, unsigned) { return (bits & kept) ^ flipped; });
    if (exponent != 0) flush(spare, type, exponent, lanes);
  }
  if (type == 's') change([](u32 bits) { return sign_extended(bits, 16); });
  if (type == 'h') change([](u32 bits) { return std::bit_cast<u32>(widen_half(bits)); });
  if (type == 'b') change([](u32 bits) { return bits << 16; });
  return values;
}

template <class T>
T clamped(T value, const Wave& wave) {
  if (std::isnan(value) && (wave.mode & mode::clamps_nans) == 0) return value;
  return value > 0 ? std::min<T>(value, 1) : 0;
}

void clamp_halves(u32* values, const Wave& wave) {
  const auto one = [&](u32 bits) -> u32 { return narrow_to_half(clamped(widen_half(bits), wave)); };
  change_each(values, values, wave.lanes,
              [&](u32 pair, unsigned) { return one(pair & 0xffff) | one(pair >> 16) << 16; });
}

template <class T>
void scale_and_clamp(const Destination& destination, u32* values, const Wave& wave) {
  for (unsigned lane = 0; lane < wave.lanes; ++lane) {
    const T value = read_lane<T>(values, lane) * destination.factor;
    write_lane(values, lane, destination.clamps ? clamped(value, wave) : value);
  }
}

void narrow(char type, u32* values, const Wave& wave) {
  const auto change = [&](const auto& function) {
    change_each(values, values, wave.lanes,
                [&](u32 bits, unsigned) { return function(std::bit_cast<float>(bits)); });
  };
  const auto rounding = static_cast<Rounding>(wave.mode >> 2 & 3);
  const bool saturates = (wave.mode & mode::saturates_halves) != 0;
  if (type == 'b')
    change(narrow_to_bfloat);
  else if (rounding == Rounding::nearest_even && !saturates)
    change([](float value) { return narrow_to_half(value); });
  else
    change([&](float value) {
      return encode_minifloat(value, Format::f16, rounding, saturates && std::isfinite(value));
    });
}

void deliver_result(const Destination& destination, u32* values, u64 writing, Wave& wave) {
  const unsigned lanes = wave.lanes;
  const char type = destination.type;
  if (type == 'm') {
    u64 mask = 0;
    for (unsigned first = 0; first < lanes; first += 32) {
      u32 half = 0;
      for (unsigned lane = 0; lane < 32; ++lane) half |= values[first + lane] << lane;
      mask |= u64{half} << first;
    }
    return wave.write(destination.operand, mask & writing);
  }
  if (destination.clamps && type == 'H')
    clamp_halves(values, wave);
  else if (destination.clamps || destination.factor != 1)
    (type == 'd' ? scale_and_clamp<double> : scale_and_clamp<float>)(destination, values, wave);
  if (type == 'h' || type == 'b') narrow(type, values, wave);
  if (const u32 exponent = flushed_exponent(type, wave.mode, /*is_output=*/true))
    flush(values, type, exponent, lanes);
  if (is_narrow(type))
    change_each(values, values, lanes, [](u32 bits, unsigned) { return bits & 0xffff; });
  if (!destination.operand.is_vector()) return wave.write(destination.operand, values[0]);

  constexpr unsigned destination_index_bit = 15;
  u32* registers = registers_of(destination.operand, destination_index_bit, wave);
  if (const unsigned width = destination.field.width; width != 32) {
    const unsigned shift = destination.field.shift;
    const u32 field = ~(~0U << width) << shift;
    const u32 kept = destination.rest == Destination::Rest::keep ? ~field : 0;
    const u32 written = destination.rest == Destination::Rest::sign ? ~0U : field;
    change_each(values, values, lanes, [=](u32 bits, unsigned lane) {
      return (sign_extended(bits, width) << shift & written) | (registers[lane] & kept);
    });
  }
  for (unsigned word = 0; word < (is_wide(type) ? 2U : 1U);
       ++word, values += row, registers += row) {
    if (writing == wave.all_lanes())
      std::memcpy(registers, values, row * sizeof(u32));
    else
      change_each(registers, values, lanes, [=](u32 bits, unsigned lane) {
        return bit_of(writing, lane) ? bits : registers[lane];
      });
  }
}

[[WAVEJIT_WIDE_VECTORS]] const u32* fetch_wide(const Source& source, const Wave& wave, u32* spare,
                                               u64& writing) {
  return fetch_source(source, wave, spare, writing);
}
[[WAVEJIT_WIDE_VECTORS]] void deliver_wide(const Destination& destination, u32* values, u64 writing,
                                           Wave& wave) {
  deliver_result(destination, values, writing, wave);
}

std::optional<unsigned> take_dpp_control(Statement& statement) {
  constexpr auto controls =
      std::to_array<std::pair<StringRef, unsigned>>({{"row_shl", 0x100},
                                                     {"row_shr", 0x110},
                                                     {"row_ror", 0x120},
                                                     {"wave_shl", 0x12f},
                                                     {"wave_rol", 0x133},
                                                     {"wave_shr", 0x137},
                                                     {"wave_ror", 0x13b},
                                                     {"row_mirror", 0x140},
                                                     {"row_half_mirror", 0x141},
                                                     {"row_share", 0x150},
                                                     {"row_newbcast", 0x150},
                                                     {"row_xmask", 0x160}});
  if (const auto order = statement.take_list("quad_perm", 2)) return order;
  if (const i64 last = statement.take_number("row_bcast")) return last == 15 ? 0x142 : 0x143;
  for (const auto& [name, base] : controls) {
    const auto text = statement.take(name);
    unsigned amount = 0;
    if (text && (text->empty() || !text->getAsInteger(10, amount))) return base + amount;
  }
  return std::nullopt;
}

}  // namespace

std::optional<LanePattern> take_lane_pattern(Statement& statement, unsigned wave_size) {
  LanePattern pattern{};
  if (const auto selectors = statement.take_list("dpp8", 3)) {
    for (unsigned lane = 0; lane < wave_size; ++lane)
      pattern.sources[lane] = dpp8_source(*selectors, lane);
    pattern.reads_zero = true;
  } else {
    const i64 rows = statement.take_number("row_mask", -1);
    if (rows < 0) return std::nullopt;
    const i64 banks = statement.take_number("bank_mask");
    const auto control = take_dpp_control(statement);
    if (!control) throw Unsupported("this DPP control");
    for (unsigned lane = 0; lane < wave_size; ++lane) {
      pattern.sources[lane] = dpp_source(*control, lane, wave_size).value_or(LanePattern::none);
      if (!dpp_writes(rows, banks, lane)) pattern.writes &= ~(u64{1} << lane);
    }
    pattern.reads_zero = statement.take("bound_ctrl").has_value();
  }
  pattern.reads_inactive = statement.take("fi").has_value();
  return pattern;
}

std::optional<Field> take_field(Statement& statement, StringRef name) {
  const auto text = statement.take(name);
  if (!text) return std::nullopt;
  if (*text == "DWORD") return Field{};
  const std::uint8_t width = text->starts_with("BYTE") ? 8 : 16;
  return Field{static_cast<std::uint8_t>((text->back() - '0') * width), width};
}

const u32* fetch(const Source& source, const Wave& wave, Rows& spare, u64& lanes) {
  return (has_wide_vectors() ? fetch_wide : fetch_source)(source, wave, spare.data(), lanes);
}

void deliver(const Destination& destination, Rows& values, u64 lanes, Wave& wave) {
  (has_wide_vectors() ? deliver_wide : deliver_result)(destination, values.data(), lanes, wave);
}

}  // namespace wavejit::emulator::isa
