// Loads finish at once here, and a GPU's do not. This keeps the counters that code waits on, to
// find a register whose load may still be on its way.
#pragma once

#include "emulator/isa/syntax.h"

#include <array>
#include <vector>

namespace wavejit::emulator::isa {

/// Vector memory and LDS each return in order. Scalar loads return in any order.
enum class Counter : std::uint8_t { memory, lds, scalar };

/// Half registers: the vector ones, then the scalar ones.
struct Span {
  std::uint16_t first = 0;
  std::uint16_t end = 0;

  explicit Span(const Operand& operand);
  [[nodiscard]] bool is_scalar() const { return first >= 2 * vector_registers; }
  [[nodiscard]] bool overlaps(const Span& other) const {
    return first < other.end && other.first < end;
  }
};

class Waits {
public:
  /// A load that has not been waited for.
  struct Pending {
    u64 lanes = 0;
    u64 number = 0;
    u32 place = 0;
    Counter counter = Counter::memory;
  };

  void reset() { done_ = issued_; }
  /// Returns the operation's number.
  u64 issue(Counter counter) { return ++issued_[index(counter)]; }
  /// The last operation on the counter writes these lanes.
  void mark(Span span, u64 lanes, Counter counter, u32 place);
  /// Until at most `left` operations are on their way.
  void wait(Counter counter, u64 left);

  [[nodiscard]] u64 last_issued(Counter counter) const { return issued_[index(counter)]; }
  [[nodiscard]] bool is_done(Counter counter, u64 number) const {
    return number <= done_[index(counter)];
  }
  [[nodiscard]] bool any_pending() const {
    return last_load_[0] > done_[0] || last_load_[1] > done_[1] || last_load_[2] > done_[2];
  }
  /// A load may follow one on the counter `ordered`.
  [[nodiscard]] const Pending* find(Span span, u64 lanes,
                                    std::optional<Counter> ordered = {}) const {
    for (unsigned half = span.first; half < span.end; ++half)
      if (const Pending& load = loads_[half]; !is_done(load.counter, load.number) &&
                                              (load.lanes & lanes) != 0 && load.counter != ordered)
        return &load;
    return nullptr;
  }

private:
  static unsigned index(Counter counter) { return static_cast<unsigned>(counter); }

  std::array<u64, 3> issued_{};
  std::array<u64, 3> done_{};
  std::array<u64, 3> last_load_{};
  std::vector<Pending> loads_ = std::vector<Pending>(2 * (vector_registers + scalar::count));
};

}  // namespace wavejit::emulator::isa
