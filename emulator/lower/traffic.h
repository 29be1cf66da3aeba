// The accesses whose order the lanes of a wave could notice.
#pragma once

#include "emulator/lower/lowering.h"

namespace wavejit::emulator {

/// One side of an access that the kernel makes.
struct Access {
  static constexpr unsigned reads = 1;
  static constexpr unsigned writes = 2;
  static constexpr unsigned tallies = 4;  // atomics whose result is unused, which commute
  static constexpr unsigned all = 7;

  unsigned kind = 0;
  const llvm::Value* pointer = nullptr;
  std::uint64_t size = 0;  ///< 0 if it is known only at run time.

  /// For sets of kinds.
  static bool conflict(unsigned earlier, unsigned later) {
    return earlier != 0 && later != 0 && (earlier != later || (later & writes) != 0);
  }
};

/// The accesses to one kind of memory.
class Traffic {
public:
  enum class Memory : std::uint8_t { lds, global };

  Traffic(const Lowering& lowering, Memory memory);

  [[nodiscard]] llvm::SmallVector<Access, 2>
  accesses_of(const llvm::Instruction& instruction) const;
  /// The set of their kinds.
  [[nodiscard]] unsigned of(const llvm::Instruction& instruction) const;

private:
  [[nodiscard]] bool may_reach(const llvm::Value* pointer) const;

  const Lowering& lowering_;
  Memory memory_;
  bool flat_lds_ = false;
};

}  // namespace wavejit::emulator
