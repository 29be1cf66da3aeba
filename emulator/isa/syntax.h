// An instruction as LLVM's disassembler prints it. LLVM installs no header that names the operands
// of an AMDGPU `MCInst`, and its text names them all.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>
#include <stdexcept>

namespace wavejit::emulator::isa {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using llvm::StringRef;

/// Places in a wave's scalar registers, after the numbered ones.
namespace scalar {
inline constexpr unsigned vcc = 106;
inline constexpr unsigned ttmp = 108;
inline constexpr unsigned m0 = 124;
inline constexpr unsigned exec = 126;
inline constexpr unsigned shared_base = 128;
inline constexpr unsigned private_base = 130;
inline constexpr unsigned flat_scratch = 132;
inline constexpr unsigned scc = 134;
inline constexpr unsigned count = 136;
}  // namespace scalar

/// The accumulation registers follow the VGPRs.
inline constexpr unsigned first_agpr = 256;
inline constexpr unsigned vector_registers = 512;

struct Operand {
  /// `none` is `off` or `null`: it reads as zero, and drops what is written.
  enum class Kind : std::uint8_t { none, scalar, vector, integer, real, literal };
  enum class Half : std::uint8_t { both, low, high };

  Kind kind = Kind::none;
  Half half = Half::both;
  bool neg = false;
  bool abs = false;
  bool sext = false;
  std::uint16_t first = 0;
  std::uint16_t count = 0;  ///< Of registers.
  u64 bits = 0;             ///< Of a constant. A `real` holds a double until `as` gives it a type.

  [[nodiscard]] bool is_vector() const { return kind == Kind::vector; }
  [[nodiscard]] bool is_register() const { return is_vector() || kind == Kind::scalar; }
  /// With a constant's bits as an operand of this type gets them. vector_ops.h lists the types.
  [[nodiscard]] Operand as(char type) const;
};

inline Operand scalar_operand(unsigned first, unsigned count = 1) {
  return {.kind = Operand::Kind::scalar,
          .first = static_cast<std::uint16_t>(first),
          .count = static_cast<std::uint16_t>(count)};
}
inline Operand constant_operand(u64 bits) { return {.kind = Operand::Kind::integer, .bits = bits}; }

/// What of an instruction this device cannot do.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

class Statement {
public:
  /// It refers to `text`.
  explicit Statement(StringRef text);

  StringRef mnemonic;  ///< Without the suffix for its encoding.
  llvm::SmallVector<Operand, 6> operands;

  /// Throws `Unsupported` if there are too few.
  [[nodiscard]] const Operand& operand(unsigned index) const;

  // A modifier is `name`, `name:value` or `name(value)`. Each of these marks it as understood.
  std::optional<StringRef> take(StringRef name);
  i64 take_number(StringRef name, i64 otherwise = 0);
  /// A list such as `[1,0,1]`, with `width` bits for each entry, the first lowest.
  std::optional<u32> take_list(StringRef name, unsigned width = 1);
  void take_all() { modifiers_.clear(); }
  /// Throws `Unsupported` for a modifier that nothing took.
  void require_understood() const;

private:
  llvm::SmallVector<std::pair<StringRef, StringRef>, 4> modifiers_;
};

}  // namespace wavejit::emulator::isa
