#include "emulator/check/global_shadow.h"

#include "emulator/check/access.h"

#include <algorithm>
#include <cstring>

namespace wavejit::emulator {
namespace {

bool synchronises(std::uint32_t kind) {
  return (kind & (access::atomic | access::may_be_atomic | access::watched)) != 0;
}

}  // namespace

std::uint32_t GlobalShadow::add_workgroup(const std::array<std::uint32_t, 3>& id) {
  ids_.push_back(id);
  return order_.add_workgroup();
}

std::uint32_t GlobalShadow::index_of(const Stamp& stamp) {
  constexpr std::size_t most_remembered = 4096;
  if (indices_.size() > most_remembered) indices_.clear();
  const auto [entry, is_new] = indices_.try_emplace(stamp, stamps_.size());
  if (is_new) stamps_.push_back(stamp);
  return entry->second;
}

bool GlobalShadow::conflict(std::uint32_t earlier, const Stamp& now, const LdsShadow& waves) {
  const Stamp& then = stamps_[earlier];
  if (earlier == 0 || (synchronises(then.kind) && synchronises(now.kind))) return false;
  return then.group == now.group ? !waves.has_seen(now.wave, then.wave, then.wave_time)
                                 : !order_.has_seen(now.group, then.group, then.group_time);
}

GlobalShadow::Race GlobalShadow::race_with(std::uintptr_t address, const Stamp& other) const {
  return {address, ids_[other.group], other.wave, other.place, other.kind};
}

/// With fewer elements than lanes, Triton has every wave load them and only one store. What the
/// others loaded matters only if they go on to write something.
bool GlobalShadow::excuse_copy(const Byte& byte, std::uintptr_t address, const Stamp& read,
                               const Stamp& write) {
  const Stamp& latest = stamps_[byte.reads[0]];
  if (read.group != write.group || latest.group != write.group || latest.place != read.place ||
      (byte.readers >> write.wave & 1U) == 0)
    return false;
  Race race = race_with(address, write);
  race.read_place = read.place;
  excused_.try_emplace({read.group, read.wave}, race);
  return true;
}

std::optional<GlobalShadow::Race> GlobalShadow::touch(Byte& byte, std::uintptr_t address,
                                                      std::uint32_t index, bool changes,
                                                      const LdsShadow& waves) {
  const Stamp now = stamps_[index];
  if ((now.kind & access::write) == 0) {
    if (!byte.is_settled && conflict(byte.write, now, waves)) {
      if (excuse_copy(byte, address, now, stamps_[byte.write])) return std::nullopt;
      return race_with(address, stamps_[byte.write]);
    }
    const Stamp& last = stamps_[byte.reads[0]];
    if (last.group != now.group || last.wave != now.wave) byte.reads[1] = byte.reads[0];
    if (last.group != now.group || last.place != now.place) byte.readers = 0;
    byte.readers |= 1U << now.wave;
    byte.reads[0] = index;
    return std::nullopt;
  }
  const bool unordered = conflict(byte.write, now, waves);
  if (!changes) {
    // A later write must still be ordered after the first of those that agree.
    if (unordered || byte.write == 0) byte.is_settled = true;
    if (!unordered && (byte.write == 0 || byte.is_settled)) byte.write = index;
    return std::nullopt;
  }
  if (unordered) return race_with(address, stamps_[byte.write]);
  for (const std::uint32_t read : byte.reads)
    if (conflict(read, now, waves) && !excuse_copy(byte, address, stamps_[read], now))
      return race_with(address, stamps_[read]);
  byte.write = index;
  byte.is_settled = false;
  return std::nullopt;
}

std::optional<GlobalShadow::Race> GlobalShadow::access(const Access& access,
                                                       const LdsShadow& waves) {
  const bool writes = (access.kind & access::write) != 0;
  if (const auto race = excused_.find({access.group, access.wave});
      writes && race != excused_.end())
    return race->second;
  if (synchronises(access.kind) && (access.kind & (access::read | access::unused)) == access::read)
    order_.acquire(access.group, access.address);
  const std::uint32_t index = index_of({access.group, access.wave, order_.now(access.group),
                                        waves.now(access.wave), access.place, access.kind});
  const bool changes =
      access.stored == nullptr ||
      std::memcmp(access.stored, reinterpret_cast<const void*>(access.address), access.size) != 0;
  Byte* byte = nullptr;
  for (std::uintptr_t address = access.address; address < access.address + access.size;
       ++address, ++byte) {
    if (byte == nullptr || address % page_bytes == 0)
      byte = &pages_[address / page_bytes][address % page_bytes];
    if (auto race = touch(*byte, address, index, changes, waves)) return race;
  }
  if (synchronises(access.kind) && writes) order_.release(access.group, access.address);
  return std::nullopt;
}

}  // namespace wavejit::emulator
