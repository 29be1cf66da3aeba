// The MFMA and WMMA instructions: D = A * B + C, with the matrices spread over a wave's lanes.
#pragma once

#include "emulator/ops/minifloat.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace wavejit::emulator {

struct MatrixShape {
  std::string_view name;  ///< The intrinsic's, after `llvm.amdgcn.`.
  unsigned size;          ///< Rows and columns of D.
  unsigned depth;
  unsigned blocks;  ///< Independent products.
  Format a;
  Format b;
};

/// Null if the name is not in the table.
const MatrixShape* find_matrix_shape(std::string_view name);

/// How the matrices lie in the lanes.
enum class MatrixLayout : std::uint8_t { cdna, rdna3, rdna4 };

/// One instruction. It travels in `Site::immediates`.
struct MatrixSite {
  std::uint32_t size;
  std::uint32_t depth;
  std::uint32_t blocks;
  MatrixLayout layout;
  Format a;  ///< f16 and bf16 arrive widened to f32.
  Format b;
  bool scaled = false;
  std::uint8_t broadcast_bits = 0;   ///< CBSZ.
  std::uint8_t broadcast_block = 0;  ///< ABID.
  std::uint8_t b_pattern = 0;        ///< BLGP.
  bool clamp = false;
  std::uint16_t per_lane = 0;  ///< Elements of A, and of B.
  /// gfx90a takes the subnormals of this 16-bit type as zero, and those of its results too.
  Format flushed = Format::f32;
  std::uint32_t negate = 0;  ///< For f64: A, B and C, from the lowest bit.
};

/// One lane's share. D replaces C, which is f32, i32 or f64.
struct MatrixOperands {
  std::array<std::byte, 64> a;
  std::array<std::byte, 64> b;
  std::array<std::byte, 128> c;
  std::uint8_t a_scale;
  std::uint8_t b_scale;
};

void multiply_matrices(const MatrixSite& site, std::span<MatrixOperands* const> lanes);

}  // namespace wavejit::emulator
