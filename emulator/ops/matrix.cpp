#include "emulator/ops/matrix.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace wavejit::emulator {
namespace {

using enum Format;

constexpr auto shapes = std::to_array<MatrixShape>({
    {"mfma.f32.32x32x1f32", 32, 1, 2, f32, f32},
    {"mfma.f32.16x16x1f32", 16, 1, 4, f32, f32},
    {"mfma.f32.4x4x1f32", 4, 1, 16, f32, f32},
    {"mfma.f32.32x32x2f32", 32, 2, 1, f32, f32},
    {"mfma.f32.16x16x4f32", 16, 4, 1, f32, f32},
    {"mfma.f32.32x32x4.xf32", 32, 4, 1, xf32, xf32},
    {"mfma.f32.16x16x8.xf32", 16, 8, 1, xf32, xf32},
    {"mfma.f64.16x16x4f64", 16, 4, 1, f64, f64},
    {"mfma.f64.4x4x4f64", 4, 4, 4, f64, f64},
    {"mfma.f32.32x32x4f16", 32, 4, 2, f16, f16},
    {"mfma.f32.16x16x4f16", 16, 4, 4, f16, f16},
    {"mfma.f32.4x4x4f16", 4, 4, 16, f16, f16},
    {"mfma.f32.32x32x8f16", 32, 8, 1, f16, f16},
    {"mfma.f32.16x16x16f16", 16, 16, 1, f16, f16},
    {"mfma.f32.32x32x16.f16", 32, 16, 1, f16, f16},
    {"mfma.f32.16x16x32.f16", 16, 32, 1, f16, f16},
    {"mfma.f32.32x32x2bf16", 32, 2, 2, bf16, bf16},
    {"mfma.f32.16x16x2bf16", 16, 2, 4, bf16, bf16},
    {"mfma.f32.4x4x2bf16", 4, 2, 16, bf16, bf16},
    {"mfma.f32.32x32x4bf16", 32, 4, 1, bf16, bf16},
    {"mfma.f32.16x16x8bf16", 16, 8, 1, bf16, bf16},
    {"mfma.f32.32x32x4bf16.1k", 32, 4, 2, bf16, bf16},
    {"mfma.f32.16x16x4bf16.1k", 16, 4, 4, bf16, bf16},
    {"mfma.f32.4x4x4bf16.1k", 4, 4, 16, bf16, bf16},
    {"mfma.f32.32x32x8bf16.1k", 32, 8, 1, bf16, bf16},
    {"mfma.f32.16x16x16bf16.1k", 16, 16, 1, bf16, bf16},
    {"mfma.f32.32x32x16.bf16", 32, 16, 1, bf16, bf16},
    {"mfma.f32.16x16x32.bf16", 16, 32, 1, bf16, bf16},
    {"mfma.i32.32x32x4i8", 32, 4, 2, i8, i8},
    {"mfma.i32.16x16x4i8", 16, 4, 4, i8, i8},
    {"mfma.i32.4x4x4i8", 4, 4, 16, i8, i8},
    {"mfma.i32.32x32x8i8", 32, 8, 1, i8, i8},
    {"mfma.i32.16x16x16i8", 16, 16, 1, i8, i8},
    {"mfma.i32.32x32x16.i8", 32, 16, 1, i8, i8},
    {"mfma.i32.16x16x32.i8", 16, 32, 1, i8, i8},
    {"mfma.i32.32x32x32.i8", 32, 32, 1, i8, i8},
    {"mfma.i32.16x16x64.i8", 16, 64, 1, i8, i8},
    {"mfma.f32.32x32x16.fp8.fp8", 32, 16, 1, fp8, fp8},
    {"mfma.f32.32x32x16.fp8.bf8", 32, 16, 1, fp8, bf8},
    {"mfma.f32.32x32x16.bf8.fp8", 32, 16, 1, bf8, fp8},
    {"mfma.f32.32x32x16.bf8.bf8", 32, 16, 1, bf8, bf8},
    {"mfma.f32.16x16x32.fp8.fp8", 16, 32, 1, fp8, fp8},
    {"mfma.f32.16x16x32.fp8.bf8", 16, 32, 1, fp8, bf8},
    {"mfma.f32.16x16x32.bf8.fp8", 16, 32, 1, bf8, fp8},
    {"mfma.f32.16x16x32.bf8.bf8", 16, 32, 1, bf8, bf8},
    // Operands of the instruction choose these formats.
    {"mfma.scale.f32.32x32x64.f8f6f4", 32, 64, 1, fp8, fp8},
    {"mfma.scale.f32.16x16x128.f8f6f4", 16, 128, 1, fp8, fp8},

    {"wmma.f32.16x16x16.f16", 16, 16, 1, f16, f16},
    {"wmma.f16.16x16x16.f16", 16, 16, 1, f16, f16},
    {"wmma.f16.16x16x16.f16.tied", 16, 16, 1, f16, f16},
    {"wmma.f32.16x16x16.bf16", 16, 16, 1, bf16, bf16},
    {"wmma.bf16.16x16x16.bf16", 16, 16, 1, bf16, bf16},
    {"wmma.bf16.16x16x16.bf16.tied", 16, 16, 1, bf16, bf16},
    {"wmma.f32.16x16x16.fp8.fp8", 16, 16, 1, fp8, fp8},
    {"wmma.f32.16x16x16.fp8.bf8", 16, 16, 1, fp8, bf8},
    {"wmma.f32.16x16x16.bf8.fp8", 16, 16, 1, bf8, fp8},
    {"wmma.f32.16x16x16.bf8.bf8", 16, 16, 1, bf8, bf8},
    // Operands of the instruction say which of these are signed.
    {"wmma.i32.16x16x16.iu8", 16, 16, 1, u8, u8},
    {"wmma.i32.16x16x16.iu4", 16, 16, 1, u4, u4},
    {"wmma.i32.16x16x32.iu4", 16, 32, 1, u4, u4},
});

constexpr unsigned most_elements = 2048;  // of A or B, in any shape

template <class T>
T read(const std::byte* bytes, unsigned index) {
  T value;
  std::memcpy(&value, bytes + index * sizeof value, sizeof value);
  return value;
}

bool is_integer(Format format) { return format >= i8; }

/// The value of every code of the formats of 8 bits or fewer.
const std::array<float, 256>& values_of(Format format) {
  static const auto tables = [] {
    std::array<std::array<float, 256>, 16> all{};
    for (unsigned code = 0; code < 256; ++code) {
      const auto set = [&](Format in, auto value) {
        all[static_cast<unsigned>(in)][code] = static_cast<float>(value);
      };
      for (const Format in : {fp8, bf8, fp8_fnuz, bf8_fnuz, fp6, bf6, fp4})
        set(in, decode_minifloat(code, in));
      set(i8, static_cast<std::int8_t>(code));
      set(u8, code);
      set(i4, static_cast<std::int8_t>(code << 4) >> 4);
      set(u4, code & 15);
    }
    return all;
  }();
  return tables[static_cast<unsigned>(format)];
}

template <class T>
void unpack(const std::byte* bytes, Format format, unsigned first, unsigned count, T* out) {
  if (format == f64) {
    for (unsigned i = 0; i < count; ++i) out[i] = static_cast<T>(read<double>(bytes, first + i));
  } else if (bits_of(format) > 8) {
    const std::uint32_t mask = format == xf32 ? 0xffffe000 : ~0U;  // 10 bits of mantissa
    for (unsigned i = 0; i < count; ++i)
      out[i] = std::bit_cast<float>(read<std::uint32_t>(bytes, first + i) & mask);
  } else {
    const std::array<float, 256>& values = values_of(format);
    for (unsigned i = 0; i < count; ++i) {
      const unsigned bit = (first + i) * bits_of(format);
      out[i] = values[read<std::uint16_t>(bytes + bit / 8, 0) >> bit % 8 & 255];
    }
  }
}

unsigned lane_of_b(unsigned lane, unsigned pattern) {
  switch (pattern) {
  case 0: return lane;
  case 1: return lane % 32;
  case 2: return lane % 32 + 32;
  case 3: return (lane + 16) % 64;
  default: return lane % 16 + 16 * (pattern - 4);
  }
}

/// Collects A's rows or B's columns, each `depth` long. A lane holds a run of one of them, and the
/// next run is a whole set of rows further on. RDNA 3 has a copy in each 16 lanes instead.
template <class T>
void collect(const MatrixSite& site, std::span<MatrixOperands* const> lanes, bool is_b, T* out) {
  const Format format = is_b ? site.b : site.a;
  const unsigned vectors = site.layout == MatrixLayout::rdna3 ? lanes.size()  //
                                                              : site.size * site.blocks;
  // In the scaled instructions, a lane's 8-bit elements are two runs, one in each half of the
  // depth.
  const unsigned runs = site.per_lane == 32 && bits_of(format) == 8 ? 2 : 1;
  const unsigned length = site.per_lane / runs;
  for (unsigned part = 0; part < site.depth / site.per_lane; ++part) {
    for (unsigned vector = 0; vector < vectors; ++vector) {
      const unsigned lane = part * vectors + vector;
      const std::byte* bytes =
          is_b ? lanes[lane_of_b(lane, site.b_pattern)]->b.data() : lanes[lane]->a.data();
      for (unsigned run = 0; run < runs; ++run)
        unpack(bytes, format, run * length, length,
               out + vector * site.depth + run * site.depth / 2 + part * length);
    }
  }
  if (const T least = site.flushed == f16 ? 0x1p-14 : 0x1p-126; site.flushed != f32)
    std::replace_if(
        out, out + vectors * site.depth, [=](T value) { return std::abs(value) < least; }, 0);
  if (site.negate >> unsigned{is_b} & 1)
    std::transform(out, out + vectors * site.depth, out, [](T value) { return -value; });
  if (!site.scaled) return;
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {  // a power of two for each 32 elements
    const int exponent = is_b ? lanes[lane]->b_scale : lanes[lane]->a_scale;
    const T scale =
        exponent == 255 ? std::numeric_limits<T>::quiet_NaN() : std::ldexp(T{1}, exponent - 127);
    T* const run = out + lane % vectors * site.depth + lane / vectors * 32;
    for (unsigned k = 0; k < 32; ++k) run[k] *= scale;
  }
}

/// Which of the collected rows of A, and which block of B, make one register of D. The lanes come
/// in bands of `size`, a column to each lane.
struct Sources {
  unsigned row;
  unsigned first_column;
};

Sources sources_of(const MatrixSite& site, unsigned bands, unsigned band, unsigned reg) {
  if (site.layout == MatrixLayout::rdna3) return {band * 16 + reg * bands + band, band * 16};
  if (site.layout == MatrixLayout::rdna4) return {band % 2 * 8 + band / 2 * 4 + reg, 0};
  const unsigned height = site.a == f64 ? 1 : 4;
  const unsigned abreast = std::max(bands * height / site.size, 1U);  // blocks in one register
  const unsigned block_registers = std::max(site.size / bands, height);
  const unsigned block = reg / block_registers + band % abreast;
  const unsigned within = reg % block_registers;
  const unsigned row = (within / height * bands + band / abreast) * height + within % height;
  const unsigned together = (1U << site.broadcast_bits) - 1;
  const unsigned a_block = ((block & ~together) | (site.broadcast_block & together)) % site.blocks;
  return {a_block * site.size + row, block * site.size};
}

/// Works out `Width` registers of D at a time. `update` gets a lane's part of C, the rows as
/// `[depth][Width]`, and the column.
template <class T, unsigned Width, class Update>
void for_each_product(const MatrixSite& site, std::span<MatrixOperands* const> lanes,
                      unsigned element_bytes, const Update& update) {
  std::array<T, most_elements> a;
  std::array<T, most_elements> b;
  std::array<T, 128 * Width> rows;
  collect(site, lanes, false, a.data());
  collect(site, lanes, true, b.data());
  const unsigned bands = lanes.size() / site.size;
  for (unsigned band = 0; band < bands; ++band) {
    for (unsigned reg = 0; reg < site.size * site.blocks / bands; reg += Width) {
      Sources sources{};
      for (unsigned i = 0; i < Width; ++i) {
        sources = sources_of(site, bands, band, reg + i);
        for (unsigned k = 0; k < site.depth; ++k)
          rows[k * Width + i] = a[sources.row * site.depth + k];
      }
      for (unsigned column = 0; column < site.size; ++column)
        update(lanes[band * site.size + column]->c.data() + reg * element_bytes, rows.data(),
               &b[(sources.first_column + column) * site.depth]);
    }
  }
}

using Floats = float __attribute__((vector_size(16)));

Floats add_products(Floats sum, const float* rows, const float* column, unsigned depth) {
  for (unsigned k = 0; k < depth; ++k)
    sum += read<Floats>(reinterpret_cast<const std::byte*>(rows), k) * column[k];
  return sum;
}

}  // namespace

const MatrixShape* find_matrix_shape(std::string_view name) {
  const auto* const found = std::ranges::find(shapes, name, &MatrixShape::name);
  return found == shapes.end() ? nullptr : found;
}

void multiply_matrices(const MatrixSite& site, std::span<MatrixOperands* const> lanes) {
  const unsigned depth = site.depth;
  if (site.a == f64) {
    for_each_product<double, 1>(site, lanes, 8, [&](std::byte* c, auto* row, auto* column) {
      double sum = site.negate & 4 ? -read<double>(c, 0) : read<double>(c, 0);
      for (unsigned k = 0; k < depth; ++k) sum = std::fma(row[k], column[k], sum);
      std::memcpy(c, &sum, sizeof sum);
    });
  } else if (is_integer(site.a)) {
    // These sums stay below 2^24, so floats hold them exactly.
    for_each_product<float, 4>(site, lanes, 4, [&](std::byte* c, auto* rows, auto* column) {
      const Floats products = add_products(Floats{}, rows, column, depth);
      for (unsigned i = 0; i < 4; ++i) {
        std::int64_t sum = read<std::int32_t>(c, i) + static_cast<std::int64_t>(products[i]);
        if (site.clamp) sum = std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX);
        const auto wrapped = static_cast<std::int32_t>(sum);
        std::memcpy(c + i * sizeof wrapped, &wrapped, sizeof wrapped);
      }
    });
  } else if (site.a == f32 || site.scaled) {
    // Only a double holds these products exactly.
    for_each_product<double, 4>(site, lanes, 4, [&](std::byte* c, auto* rows, auto* column) {
      auto sums = read<std::array<float, 4>>(c, 0);
      for (unsigned k = 0; k < depth; ++k)
        for (unsigned i = 0; i < 4; ++i)
          sums[i] = static_cast<float>(sums[i] + rows[k * 4 + i] * column[k]);
      std::memcpy(c, sums.data(), sizeof sums);
    });
  } else {
    for_each_product<float, 4>(site, lanes, 4, [&](std::byte* c, auto* rows, auto* column) {
      Floats sums = add_products(read<Floats>(c, 0), rows, column, depth);
      for (unsigned i = 0; site.flushed != f32 && i < 4; ++i)
        if (std::fpclassify(sums[i]) == FP_SUBNORMAL) sums[i] = std::copysign(0.0F, sums[i]);
      std::memcpy(c, &sums, sizeof sums);
    });
  }
}

}  // namespace wavejit::emulator
