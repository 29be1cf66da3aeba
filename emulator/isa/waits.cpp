#include "emulator/isa/waits.h"

#include <algorithm>

namespace wavejit::emulator::isa {

Span::Span(const Operand& operand) {
  if (!operand.is_register()) return;
  const unsigned start = 2 * (operand.first + (operand.is_vector() ? 0 : vector_registers));
  first = start + (operand.half == Operand::Half::high ? 1 : 0);
  end = start + 2 * operand.count - (operand.half == Operand::Half::low ? 1 : 0);
}

void Waits::mark(Span span, u64 lanes, Counter counter, u32 place) {
  const u64 number = last_load_[index(counter)] = issued_[index(counter)];
  std::fill(loads_.begin() + span.first, loads_.begin() + span.end,
            Pending{lanes, number, place, counter});
}

void Waits::wait(Counter counter, u64 left) {
  const u64 issued = issued_[index(counter)];
  if (left >= issued || (counter == Counter::scalar && left != 0)) return;
  done_[index(counter)] = std::max(done_[index(counter)], issued - left);
}

}  // namespace wavejit::emulator::isa
