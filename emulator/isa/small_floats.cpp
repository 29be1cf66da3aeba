// Conversions to and from the floats of 8, 6 and 4 bits, such as `v_cvt_scalef32_pk_f32_fp4`. The
// mnemonic gives the two formats, and how many values there are.
#include "emulator/isa/formats.h"
#include "emulator/isa/vector_operands.h"

#include <cmath>
#include <cstring>

namespace wavejit::emulator::isa {
namespace {

/// A lane's bits of up to 32 registers.
class Packed {
public:
  Packed(const Wave& wave, const Operand& operand, unsigned lane) {
    for (unsigned i = 0; i < std::max<unsigned>(operand.count, 1); ++i)
      words_[i] = wave.read_word(operand, lane, i);
  }

  [[nodiscard]] u32 get(unsigned index, unsigned width) const {
    return window(index * width / 32) >> index * width % 32 & mask(width);
  }
  void set(unsigned index, unsigned width, u32 bits) {
    const unsigned word = index * width / 32;
    const u64 both =
        window(word) ^ (u64{(get(index, width) ^ bits) & mask(width)} << index * width % 32);
    std::memcpy(&words_[word], &both, sizeof both);
  }
  void store(Wave& wave, const Operand& operand, unsigned lane) const {
    for (unsigned i = 0; i < operand.count; ++i) wave.vector(operand.first + i)[lane] = words_[i];
  }

private:
  static u32 mask(unsigned width) { return ~0U >> (32 - width); }
  [[nodiscard]] u64 window(unsigned word) const {
    return words_[word] | u64{words_[word + 1]} << 32;
  }

  std::array<u32, 33> words_{};
};

struct Conversion {
  Format from;
  Format to;
  unsigned count = 1;
  Operand result;
  llvm::SmallVector<Operand, 2> values;  ///< With two, they take turns.
  std::optional<Operand> seed;
  std::optional<Operand> scale;
  unsigned source_part = 0;  ///< In units of `count` values.
  unsigned result_part = 0;

  /// Only the exponent of the scale counts.
  [[nodiscard]] double factor(const Wave& wave, unsigned lane) const {
    if (!scale) return 1;
    const int exponent = static_cast<int>(wave.read_word(*scale, lane) >> 23 & 0xff);
    if (exponent == 0xff) return std::nan("");
    return std::ldexp(1.0, bits_of(to) < bits_of(from) ? 127 - exponent : exponent - 127);
  }

  [[nodiscard]] u32 convert(const Wave& wave, unsigned lane, unsigned index) const {
    const Operand& source = values[index % values.size()];
    const u32 bits =
        Packed(wave, source, lane).get(source_part * count + index / values.size(), bits_of(from));
    double value = from == Format::f32 ? std::bit_cast<float>(bits) : decode_minifloat(bits, from);
    value = (source.abs ? std::fabs(value) : value) * (source.neg ? -1 : 1) * factor(wave, lane);
    if (to == Format::f32) return std::bit_cast<u32>(static_cast<float>(value));
    return encode_minifloat(value, to, seed ? Rounding::stochastic : Rounding::nearest_even,
                            bits_of(to) <= 8 && (wave.mode & mode::saturates_halves) != 0,
                            seed ? wave.read_word(*seed, lane) : 0);
  }

  void operator()(Wave& wave) const {
    for_each_lane(wave.exec(), [&](unsigned lane) {
      Packed packed(wave, result, lane);
      for (unsigned i = 0; i < count; ++i)
        packed.set(result_part * count + i, bits_of(to), convert(wave, lane, i));
      packed.store(wave, result, lane);
    });
  }
};

}  // namespace

Action bind_small_floats(const Binding& binding) {
  Statement& statement = binding.statement;
  StringRef name = statement.mnemonic;
  if (!name.consume_front("v_cvt_")) return {};
  const bool is_scaled = name.consume_front("scalef32_");
  const bool is_stochastic = name.consume_front("sr_");
  const unsigned count = name.consume_front("pk_")                                      ? 2
                         : name.consume_front("pk32_") || name.consume_front("2xpk16_") ? 32
                                                                                        : 1;
  const bool fnuz = binding.gpu.processor == "gfx942";
  const auto to = float_format_named(name.split('_').first, fnuz);
  const auto from = float_format_named(name.split('_').second, fnuz);
  if (!to || !from || std::min(bits_of(*to), bits_of(*from)) > 8) return {};
  if (is_stochastic && count > 1) throw Unsupported("several values");

  Conversion conversion{*from, *to, count, statement.operand(0)};
  llvm::SmallVector<Operand> sources(llvm::drop_begin(statement.operands));
  if (is_scaled) conversion.scale = sources.pop_back_val().as('f');
  if (is_stochastic) conversion.seed = sources.pop_back_val().as('u');
  for (const Operand& source : sources)
    conversion.values.push_back(source.as(from == Format::f16    ? 'h'
                                          : from == Format::bf16 ? 'b'
                                                                 : 'f'));

  // The last bits of `op_sel` place the result, and the first pick the source.
  const u32 picks = statement.take_list("op_sel").value_or(0);
  const auto byte = static_cast<unsigned>(statement.take_number("byte_sel"));
  const auto is_high = [](const Operand& it) { return it.half == Operand::Half::high ? 1U : 0U; };
  const unsigned named = statement.operands.size() - 1;
  if (bits_of(*to) <= 8) {
    conversion.result_part = count * bits_of(*to) == 8
                                 ? picks >> 2 | byte
                                 : (picks >> named | picks >> 3 | is_high(conversion.result)) & 1;
  } else {
    const unsigned width = count * bits_of(*from);
    const auto field = take_field(statement, "src0_sel");
    conversion.source_part = field
                                 ? field->shift / width
                                 : (picks & (width == 8 ? 3 : 1)) | byte | is_high(sources.front());
    conversion.result_part = count * bits_of(*to) == 16 ? (picks >> named | picks >> 3) & 1 : 0;
  }
  return conversion;
}

}  // namespace wavejit::emulator::isa
