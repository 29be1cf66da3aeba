#include "emulator/isa/profiler.h"

#include <algorithm>

namespace wavejit::emulator::isa {
namespace {

constexpr u64 segment_bytes = 64;
constexpr unsigned most_banks = 64;

/// Null for control flow and the like. A vector memory access may yet turn out to be to scratch.
u64 ProfileCounts::* class_of(StringRef text) {
  const auto starts_with = [&](std::initializer_list<StringRef> starts) {
    return llvm::any_of(starts, [&](StringRef start) { return text.starts_with(start); });
  };
  if (starts_with({"v_mfma", "v_smfmac", "v_wmma", "v_swmmac"})) return &ProfileCounts::matrix;
  if (starts_with({"v_"})) return &ProfileCounts::vector_alu;
  if (starts_with({"ds_"})) return &ProfileCounts::lds;
  if (starts_with({"s_load", "s_buffer_load"})) return &ProfileCounts::scalar_loads;
  if (starts_with({"s_waitcnt_depctr", "s_wait_alu"})) return nullptr;
  if (starts_with({"s_wait"})) return &ProfileCounts::waits;
  if (starts_with({"scratch_"})) return &ProfileCounts::scratch_accesses;
  if (text.contains("_load") || text.contains("_store") || text.contains("_atomic"))
    return &ProfileCounts::global_accesses;
  const bool is_control =
      starts_with({"s_branch", "s_cbranch", "s_barrier", "s_endpgm", "s_nop", "s_setpc", "s_swappc",
                   "s_delay", "s_clause", "s_sleep", "s_sendmsg", "s_setprio", "s_trap"});
  return starts_with({"s_"}) && !is_control ? &ProfileCounts::scalar_alu : nullptr;
}

u64 count_segments(std::span<const Access> accesses) {
  llvm::SmallVector<u64, 2 * row> segments;
  for (const Access& access : accesses)
    for (const u64 byte : {access.address, access.address + access.size - 1})
      segments.push_back(byte / segment_bytes);
  llvm::sort(segments);
  return std::unique(segments.begin(), segments.end()) - segments.begin();
}

/// The banks serve as many lanes in a turn as they have words for. Those are neighbours, except
/// that a read of 16 bytes takes some from each half of 32 lanes.
unsigned turn_of(const Access& access, unsigned banks) {
  const unsigned lane = access.lane;
  const unsigned words = std::bit_ceil(llvm::divideCeil(access.size, 4U));
  if (words != 4 || access.writes()) return lane / (banks / words);
  const unsigned quad = (lane / 4 % 4) ^ (lane / 16 % 2);
  if (banks == 32) return lane / 32 * 4 + quad;
  return lane / 32 * 2 + (quad == 1 || quad == 2 ? 1 : 0);
}

}  // namespace

Profiler::Profiler(const Gpu& gpu) : banks_(gpu.processor == "gfx950" ? most_banks : 32) {}

/// Lanes that want one word get it together. Each further word of a bank costs one more turn.
u64 Profiler::bank_conflicts() const {
  std::array<unsigned, row> made{};  // an instruction with two addresses makes two passes
  llvm::SmallVector<std::pair<unsigned, u64>, 4 * row> wanted;
  for (const Access& access : observed_.lds) {
    const unsigned turn = made[access.lane]++ * row + turn_of(access, banks_);
    for (u64 word = access.address / 4; word * 4 < access.address + access.size; ++word)
      wanted.emplace_back(turn, word);
  }
  llvm::sort(wanted);
  wanted.erase(llvm::unique(wanted), wanted.end());
  u64 conflicts = 0;
  for (std::size_t at = 0; at < wanted.size();) {
    std::array<unsigned, most_banks> words{};
    for (const unsigned turn = wanted[at].first; at < wanted.size() && wanted[at].first == turn;)
      ++words[wanted[at++].second % banks_];
    conflicts += *llvm::max_element(words) - 1;
  }
  return conflicts;
}

void Profiler::count_loads(const Wave& wave, Class kind, ProfileCounts& counts) {
  if (wave.index >= loads_.size()) loads_.resize(wave.index + 1);
  std::deque<u64>& loads = loads_[wave.index];
  const std::size_t in_flight = loads.size();
  while (!loads.empty() && wave.waits.is_done(Counter::memory, loads.front())) loads.pop_front();
  if (kind == &ProfileCounts::waits && loads.size() < in_flight) {
    ++counts.load_waits;
    counts.loads_in_flight += in_flight;
  }
  if (kind == &ProfileCounts::global_accesses && !observed_.global.empty() &&
      !observed_.global.front().writes())
    loads.push_back(wave.waits.last_issued(Counter::memory));
}

void Profiler::count(const Wave& wave, const Instruction& instruction) {
  if (instruction.text.empty()) return;  // the step from one function into the next
  const auto [entry, is_new] = tallies_.try_emplace(instruction.place);
  auto& [usual_kind, counts] = entry->second;
  if (is_new) usual_kind = class_of(instruction.text);
  Class kind = usual_kind;
  if (kind == &ProfileCounts::global_accesses && observed_.global.empty()) {
    if (observed_.scratch) kind = &ProfileCounts::scratch_accesses;
    if (!observed_.lds.empty()) kind = &ProfileCounts::lds;
  }
  ++counts.instructions;
  if (kind != nullptr) ++(counts.*kind);
  if (kind == &ProfileCounts::global_accesses)
    counts.memory_segments += count_segments(observed_.global);
  if (!observed_.lds.empty()) counts.lds_bank_conflicts += bank_conflicts();
  count_loads(wave, kind, counts);
  observed_.global.clear();
  observed_.lds.clear();
  observed_.scratch = false;
}

void Profiler::add_to(PlaceCounts& sums) const {
  for (const auto& [place, tally] : tallies_) sums[place] += tally.counts;
}

}  // namespace wavejit::emulator::isa
