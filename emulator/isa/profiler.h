// Counts what each instruction does, for a profile.
#pragma once

#include "emulator/isa/instruction.h"
#include "emulator/isa/memory.h"

#include <wavejit/profile.h>

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <map>

namespace wavejit::emulator::isa {

/// By an instruction's place.
using PlaceCounts = std::map<u64, ProfileCounts>;

/// Serves one thread's workgroups.
class Profiler {
public:
  explicit Profiler(const Gpu& gpu);

  /// For `Memory` to fill while an instruction runs.
  Observed& observed() { return observed_; }
  /// To be called after each instruction.
  void count(const Wave& wave, const Instruction& instruction);
  void add_to(PlaceCounts& sums) const;

private:
  using Class = u64 ProfileCounts::*;
  struct Tally {
    Class kind = nullptr;
    ProfileCounts counts;
  };

  [[nodiscard]] u64 bank_conflicts() const;
  void count_loads(const Wave& wave, Class kind, ProfileCounts& counts);

  unsigned banks_;
  Observed observed_;
  llvm::DenseMap<u32, Tally> tallies_;
  std::vector<std::deque<u64>> loads_;  // each wave's that are in flight, by number
};

}  // namespace wavejit::emulator::isa
