#include "emulator/isa/memory.h"

#include "support/text.h"

namespace wavejit::emulator::isa {
namespace {

CheckedAccess checked(const Wave& wave, const Access& access, u64 base = 0) {
  return {wave.item(access.lane),
          wave.place,
          access.kind | (access.writes() ? 0 : access::may_be_atomic),
          base + access.address,
          access.size,
          0,
          access::unknown_size,
          access.stored};
}

/// LLVM widens an aligned load to a power of two, such as three bytes to four.
bool may_be_widened(const Access& access, u64 available) {
  return !access.writes() && available < access.size && 2 * available > access.size &&
         access.address % access.size == 0;
}

/// LLVM does an atomic of 8 or 16 bits on the aligned word, and may load that word first.
bool may_be_narrow_atomic(const Access& access) {
  return access.size == 4 && access.address % 4 == 0 && (!access.writes() || access.spared != 0);
}

bool may_change(const Access& access, unsigned byte) {
  return access.writes() && (~access.spared >> 8 * byte & 0xff) != 0;
}

void raise(std::optional<Finding> finding) {
  if (finding) throw std::move(*finding);
}

}  // namespace

Memory::Memory(std::span<std::byte> lds, const Checks& checks)
    : lds_(lds), checks_(checks),
      watches_lds_(checks.checker != nullptr || checks.observed != nullptr) {
  if (checks.bounds == nullptr) windows_.fill({0, ~u64{0}});
  if (checks.checker != nullptr) slow_kinds_ |= access::atomic;
  if (checks.written != nullptr) slow_kinds_ |= access::write;
  if (checks.observed != nullptr || (checks.checker != nullptr && checks.checker->watches_all()))
    slow_kinds_ |= access::read | access::write;
}

std::optional<Finding> Memory::judge_global(const Wave& wave, const Access& access) const {
  const auto judge = [&](const Access& part) {
    return checks_.checker != nullptr ? checks_.checker->check_global(checked(wave, part))
                                      : checks_.bounds->check_global(checked(wave, part));
  };
  std::optional<Finding> of_word = judge(access);
  if (!of_word || of_word->kind != FindingKind::out_of_bounds || !may_be_narrow_atomic(access))
    return of_word;
  // It is enough that some byte is in bounds, and each that may change is.
  std::optional<Finding> of_change;
  bool has_fit_byte = false;
  for (unsigned byte = 0; byte < 4; ++byte) {
    std::optional<Finding> found = judge({access.lane, access.address + byte, 1, access.kind});
    has_fit_byte |= !found;
    if (!of_change && may_change(access, byte)) of_change = std::move(found);
  }
  return has_fit_byte ? of_change : of_word;
}

Reach Memory::check_global(const Wave& wave, Access access) {
  if (checks_.observed != nullptr) checks_.observed->global.push_back(access);
  if (checks_.bounds == nullptr) return {pointer_to(access.address), access.size};
  if (const Region* region = checks_.bounds->find(access.address, 1)) {
    if (const u64 left = region->start + region->size - access.address;
        may_be_widened(access, left))
      access.size = left;
    if (region->writable || !access.writes())
      windows_[access.writes() ? 1 : 0] = {region->start, region->size};
  }
  raise(judge_global(wave, access));
  if (checks_.written != nullptr && access.writes()) {
    for (u64 address = access.address & ~u64{3}; address < access.address + access.size;
         address += 4) {
      const auto [word, bit] = written_bit(address);
      if ((word.load(std::memory_order_relaxed) & bit) == 0) word |= bit;
    }
  }
  return {pointer_to(access.address), access.size};
}

std::pair<std::atomic<u64>&, u64> Memory::written_bit(u64 address) {
  constexpr unsigned page_bytes = WrittenWords::page_bytes;
  if (page_.second == nullptr || page_.first != address / page_bytes)
    page_ = {address / page_bytes, &checks_.written->page_of(address)};
  const unsigned word = address % page_bytes / 4;
  return {(*page_.second)[word / 64], u64{1} << word % 64};
}

Reach Memory::constant(const Wave& wave, u64 address, unsigned size) {
  if (checks_.bounds == nullptr) return {pointer_to(address), size};
  const unsigned lane = std::countr_zero(wave.exec()) % 64;
  if (const Region* region = checks_.bounds->find(address, 1))
    size = std::min<u64>(size, region->start + region->size - address);
  else if (wave.exec() == 0)
    return {};  // no lane has come this way, and its branch was too short to skip
  const Reach reach = global(wave, {lane, address, size, access::read});
  for (unsigned offset = 0; wave.has_acquired && checks_.written != nullptr && offset < size;
       offset += 4)
    if (const auto [word, bit] = written_bit(address + offset); (word & bit) != 0)
      wave.fail(FindingKind::hazard,
                "a scalar load after an acquire reads what this launch has written, and an acquire "
                "does not invalidate the scalar cache");
  return reach;
}

Reach Memory::check_lds(const Wave& wave, Access access) {
  if (checks_.observed != nullptr) checks_.observed->lds.push_back(access);
  const u64 left = lds_.size() - std::min<u64>(access.address, lds_.size());
  if (may_be_widened(access, left)) access.size = left;
  if (checks_.bounds == nullptr && access.size > left) return {};  // as on a GPU
  const unsigned reached = access.size;  // there is room behind LDS for the rest of its last word
  if (may_be_narrow_atomic(access) && left != 0)
    while (access.size > left && !may_change(access, access.size - 1)) --access.size;
  const auto base = reinterpret_cast<std::uintptr_t>(lds_.data());
  if (access.size > left)
    throw out_of_bounds(checked(wave, access, base), {base, lds_.size(), "LDS"});
  for (u64 word = access.address / 4;
       !access.writes() && !arrivals_.empty() && word * 4 < access.address + access.size; ++word)
    if (const Arrival& load = arrivals_[word];
        load.waits != nullptr && !load.waits->is_done(Counter::memory, load.number))
      wave.fail(FindingKind::missing_wait,
                formatted("read of offset {} of LDS, before the load that writes it was waited for",
                          word * 4),
                access.lane);
  if (checks_.checker != nullptr) {
    access.kind |= access::copy;  // a wide read may take padding along, and so may a narrow atomic
    raise(checks_.checker->check_lds(checked(wave, access, base)));
  }
  return {lds_.data() + access.address, reached};
}

void Memory::expect_in_lds(const Wave& wave, u64 address, unsigned size, u64 number) {
  if (!wave.checks_waits) return;
  watches_lds_ = true;
  arrivals_.resize((lds_.size() + 3) / 4);
  for (u64 word = address / 4; word * 4 < address + size; ++word)
    arrivals_[word] = {&wave.waits, number};
}

Reach Memory::scratch(const Wave& wave, const Access& access) const {
  if (checks_.observed != nullptr) checks_.observed->scratch = true;
  if (access.address + access.size <= wave.scratch_bytes)
    return {wave.scratch + u64{access.lane} * wave.scratch_bytes + access.address, access.size};
  if (checks_.bounds == nullptr) return {};
  Finding finding =
      out_of_bounds(checked(wave, access), {0, wave.scratch_bytes, "the lane's scratch memory"});
  if (wave.has_dynamic_stack && access.address <= INT32_MAX) {
    finding.kind = FindingKind::stack_overflow;
    finding.text = "stack overflow, for which a larger stack_bytes makes room: " + finding.text;
  }
  throw std::move(finding);
}

Reach Memory::flat(const Wave& wave, Access access) {
  const u32 aperture = access.address >> 32;
  if (aperture != shared_aperture && aperture != private_aperture) return global(wave, access);
  access.address &= UINT32_MAX;
  return aperture == shared_aperture ? lds(wave, access) : scratch(wave, access);
}

void Memory::forget_allocations() {
  if (checks_.bounds == nullptr) return;
  windows_ = {};
  checks_.bounds->forget_allocations();
  if (checks_.checker != nullptr) checks_.checker->forget_allocations();
}

}  // namespace wavejit::emulator::isa
