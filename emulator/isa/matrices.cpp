// MFMA and WMMA. The mnemonic gives the shape and the formats.
#include "emulator/isa/formats.h"
#include "emulator/isa/instruction.h"
#include "emulator/isa/vector_ops.h"
#include "emulator/ops/matrix.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <cstring>

namespace wavejit::emulator::isa {
namespace {

Format format_named(StringRef name, const Gpu& gpu) {
  const bool fnuz = is_among(gpu.processor, "gfx942 gfx9-4-generic");
  const auto format = llvm::StringSwitch<std::optional<Format>>(name)
                          .Case("xf32", Format::xf32)
                          .Case("f64", Format::f64)
                          .Case("i8", Format::i8)
                          .Case("iu8", Format::u8)
                          .Case("iu4", Format::u4)
                          .Case("f8f6f4", Format::fp8)
                          .Default(float_format_named(name, fnuz));
  if (!format) throw Unsupported("this format");
  return *format;
}

float widen(u32 bits, Format format) {
  return format == Format::f16 ? widen_half(bits) : std::bit_cast<float>(bits << 16);
}

class Product {
public:
  explicit Product(const Binding& binding)
      : statement_(&binding.statement), result_(statement_->operand(0)) {
    // As in `v_mfma_f32_32x32x4_2b_f16`, which gfx90a spells `v_mfma_f32_32x32x4f16`.
    StringRef name = statement_->mnemonic;
    const bool is_wmma = name.consume_front("v_wmma_");
    name.consume_front("v_mfma_");
    site_.scaled = name.consume_front("scale_");
    auto [result_type, rest] = name.split('_');
    if (rest.consumeInteger(10, site_.size) || !rest.consume_front("x") ||
        rest.consumeInteger(10, site_.size) || !rest.consume_front("x") ||
        rest.consumeInteger(10, site_.depth))
      throw Unsupported("this shape");
    rest.consume_back("_1k");
    llvm::SmallVector<StringRef> formats;
    rest.split(formats, '_', -1, /*KeepEmpty=*/false);
    llvm::erase_if(formats, [](StringRef word) { return llvm::isDigit(word.front()); });
    site_.a = format_named(formats.front(), binding.gpu);
    site_.b = format_named(formats.back(), binding.gpu);
    if (result_type.ends_with("f16")) narrow_result_ = site_.a;
    sources_ = {statement_->operand(1), statement_->operand(2),
                statement_->operand(3).as(site_.a == Format::f64   ? 'd'
                                          : !narrow_result_        ? 'f'
                                          : site_.a == Format::f16 ? 'h'
                                                                   : 'b')};
    if (is_wmma)
      read_wmma(binding.gpu);
    else
      read_mfma(binding.gpu, formats.front() == "f8f6f4");
  }

  void operator()(Wave& wave) const {
    // An MFMA takes no notice of EXEC.
    if (site_.layout != MatrixLayout::cdna && wave.exec() != wave.all_lanes()) {
      if (wave.exec() == 0) return;
      wave.require_all_lanes("matrix instruction");
    }
    std::array<MatrixOperands, row> operands;
    std::array<MatrixOperands*, row> lanes{};
    for (unsigned lane = 0; lane < wave.lanes; ++lane) lanes[lane] = &operands[lane];
    gather(wave, 0, site_.a, operands, &MatrixOperands::a);
    gather(wave, 1, site_.b, operands, &MatrixOperands::b);
    for (unsigned i = 0; i < elements_; ++i) load_accumulator(wave, i, operands);
    for (unsigned lane = 0; site_.scaled && lane < wave.lanes; ++lane) {
      operands[lane].a_scale = wave.read_word(scales_[0], lane) >> scale_shifts_[0];
      operands[lane].b_scale = wave.read_word(scales_[1], lane) >> scale_shifts_[1];
    }
    multiply_matrices(site_, {lanes.data(), wave.lanes});
    for (unsigned i = 0; i < elements_; ++i) store_result(wave, i, operands);
  }

private:
  void read_mfma(const Gpu& gpu, bool chooses_formats) {
    const u32 first = statement_->take_number("cbsz");
    const u32 second = statement_->take_number("blgp");
    if (chooses_formats) {
      constexpr std::array formats{Format::fp8, Format::bf8, Format::fp6, Format::bf6, Format::fp4};
      if (first >= formats.size() || second >= formats.size()) throw Unsupported("this format");
      site_.a = formats[first];
      site_.b = formats[second];
    } else if (site_.a != Format::f64) {
      site_.broadcast_bits = first;
      site_.b_pattern = second;
    }
    site_.broadcast_block = statement_->take_number("abid");
    site_.negate = statement_->take_list("neg").value_or(0);
    if (gpu.processor == "gfx90a" && bits_of(site_.a) == 16) site_.flushed = site_.a;
    elements_ = result_.count;
    site_.blocks = elements_ * row / (site_.size * site_.size) / (site_.a == Format::f64 ? 2 : 1);
    site_.per_lane = site_.size * site_.depth * site_.blocks / row;
    if (!site_.scaled) return;
    const u32 low = statement_->take_list("op_sel").value_or(0);
    const u32 high = statement_->take_list("op_sel_hi").value_or(0);
    for (unsigned i = 0; i < 2; ++i) {
      scales_[i] = statement_->operand(4 + i).as('u');
      scale_shifts_[i] = 8 * (low >> i & 1) + 16 * (high >> i & 1);
    }
  }

  void read_wmma(const Gpu& gpu) {
    site_.layout = gpu.generation == 11 ? MatrixLayout::rdna3 : MatrixLayout::rdna4;
    site_.blocks = 1;
    site_.per_lane = sources_[0].count * 32 / bits_of(site_.a);
    elements_ = site_.size * site_.size / gpu.wave_size;
    // RDNA 3 has a 16-bit result in one half of each register, and RDNA 4 packs them.
    if (narrow_result_ && site_.layout == MatrixLayout::rdna4) per_register_ = 2;
    result_shift_ = statement_->take_list("op_sel").value_or(0) & 4 ? 16 : 0;
    site_.clamp = statement_->take("clamp").has_value();
    const u32 low = statement_->take_list("neg_lo").value_or(0);
    const u32 high = statement_->take_list("neg_hi").value_or(0);
    if (site_.a == Format::u8 || site_.a == Format::u4) {
      const Format with_sign = site_.a == Format::u8 ? Format::i8 : Format::i4;
      if (low & 1) site_.a = with_sign;
      if (low & 2) site_.b = with_sign;
      return;
    }
    for (unsigned i = 0; i < 2; ++i) flips_[i] = (low >> i & 1) << 15 | (high >> i & 1) << 31;
    sources_[2].neg = (low & 4) != 0;
    sources_[2].abs = (high & 4) != 0;
  }

  void gather(const Wave& wave, unsigned which, Format format,
              std::array<MatrixOperands, row>& operands,
              std::array<std::byte, 64> MatrixOperands::* field) const {
    const Operand& source = sources_[which];
    for (unsigned word = 0; word < std::max<unsigned>(source.count, 1); ++word) {
      for (unsigned lane = 0; lane < wave.lanes; ++lane) {
        const u32 bits = wave.read_word(source, lane, word) ^ flips_[which];
        std::byte* const to = (operands[lane].*field).data();
        if (bits_of(format) != 16) {
          std::memcpy(to + 4 * word, &bits, 4);
          continue;
        }
        const std::array pair{widen(bits, format), widen(bits >> 16, format)};
        std::memcpy(to + 8 * word, pair.data(), 8);
      }
    }
  }

  [[nodiscard]] unsigned shift_of(unsigned element) const {
    return per_register_ == 2 ? element % 2 * 16 : result_shift_;
  }

  [[nodiscard]] u32 accumulator(const Wave& wave, unsigned lane, unsigned element) const {
    const Operand& source = sources_[2];
    u32 bits = source.is_register()
                   ? wave.read_word(source, lane, element / per_register_)
                   : source.bits >> (site_.a == Format::f64 ? element % 2 * 32 : 0);
    if (narrow_result_)
      bits = std::bit_cast<u32>(
          widen(source.is_register() ? bits >> shift_of(element) : bits, *narrow_result_));
    return (source.abs ? bits & INT32_MAX : bits) ^ (source.neg ? 0x80000000 : 0);
  }

  void load_accumulator(const Wave& wave, unsigned element,
                        std::array<MatrixOperands, row>& operands) const {
    const Operand& source = sources_[2];
    const unsigned count = wave.lanes;
    std::array<u32, row> words;
    if (source.is_vector() && !narrow_result_ && !source.abs && !source.neg)
      std::copy_n(wave.vector(source.first + element), count, words.begin());
    else
      for (unsigned lane = 0; lane < count; ++lane) words[lane] = accumulator(wave, lane, element);
    for (unsigned lane = 0; lane < count; ++lane)
      std::memcpy(&operands[lane].c[4 * element], &words[lane], 4);
  }

  void store_result(Wave& wave, unsigned element,
                    const std::array<MatrixOperands, row>& operands) const {
    u32* const words = wave.vector(result_.first + element / per_register_);
    const std::optional<Format> narrow = narrow_result_;
    const unsigned shift = shift_of(element);
    for (unsigned lane = 0, count = wave.lanes; lane < count; ++lane) {
      u32 bits = 0;
      std::memcpy(&bits, &operands[lane].c[4 * element], 4);
      if (narrow) {
        const u32 half =
            (narrow == Format::f16 ? narrow_to_half : narrow_to_bfloat)(std::bit_cast<float>(bits));
        bits = (words[lane] & ~(0xffffU << shift)) | half << shift;
      }
      words[lane] = bits;
    }
  }

  Statement* statement_;  // while it is made
  MatrixSite site_{.layout = MatrixLayout::cdna};
  Operand result_;
  std::array<Operand, 3> sources_;
  std::array<Operand, 2> scales_;
  std::array<unsigned, 2> scale_shifts_{};
  std::array<u32, 2> flips_{};
  std::optional<Format> narrow_result_;
  unsigned elements_ = 0;  // words of C in a lane, once it is widened
  unsigned per_register_ = 1;
  unsigned result_shift_ = 0;
};

}  // namespace

Action bind_matrix(const Binding& binding) {
  const StringRef name = binding.statement.mnemonic;
  if (!name.starts_with("v_mfma_") && !name.starts_with("v_wmma_")) return {};
  return Product(binding);
}

}  // namespace wavejit::emulator::isa
