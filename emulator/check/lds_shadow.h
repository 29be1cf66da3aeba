// Finds races between waves on LDS, and reads of LDS that nothing wrote.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace wavejit::emulator {

/// Keeps a vector clock for each wave. Barriers order waves, and so does an atomic that reads what
/// another wrote after a release. The lanes of one wave are in lockstep, and never race.
class LdsShadow {
public:
  struct Access {
    std::uint32_t item;
    std::uint32_t place;
    std::uint32_t kind;
    std::uint32_t offset;
    std::uint32_t size;
    const std::byte* stored;  ///< What a write will leave there, if that is known.
  };
  /// An access that conflicts with an earlier one.
  struct Race {
    std::uint32_t offset;
    std::uint32_t item;
    std::uint32_t place;
    bool wrote;
  };

  /// With `always_counts`, it keeps the clocks even if there is no LDS.
  LdsShadow(const std::byte* lds, std::uint32_t size, unsigned wave_size, bool always_counts);

  /// For the next workgroup.
  void reset();
  std::optional<Race> access(const Access& access);
  /// The first read of a byte that had not been written, with that byte as its offset. A write that
  /// comes too late shows it to be a race instead, so it counts only once that can no longer be.
  [[nodiscard]] const std::optional<Access>& unwritten_read() const { return unwritten_read_; }

  void release_fence(unsigned wave);
  /// For an atomic in any address space.
  void synchronise(unsigned wave, std::uintptr_t address, std::uint32_t kind);
  /// `round` counts the wave's barriers.
  void arrive(unsigned wave, std::uint64_t round);
  void pass(unsigned wave, std::uint64_t round);

  [[nodiscard]] std::uint32_t now(unsigned wave) const { return clocks_[wave][wave]; }
  /// Whether all that `other` did up to its `time` comes before what `wave` does now.
  [[nodiscard]] bool has_seen(unsigned wave, unsigned other, std::uint32_t time) const {
    return time <= clocks_[wave][other];
  }

private:
  static constexpr unsigned most_waves = 32;
  using Clock = std::array<std::uint32_t, most_waves>;

  struct Stamp {
    std::uint32_t time = 0;  // 0 for never
    std::uint32_t place = 0;
    std::uint16_t item = 0;
    std::uint8_t wave = 0;
    bool atomic = false;
  };
  struct Byte {
    Stamp write;
    std::uint32_t writers = 0;   // the waves that have written its present value
    std::array<Stamp, 2> reads;  // the latest two waves', since one of them is not the next writer
  };

  static void join(Clock& clock, const Clock& other);

  const std::byte* lds_;
  unsigned wave_size_;
  std::vector<Byte> bytes_;
  bool counts_;
  std::optional<Access> unwritten_read_;
  std::array<Clock, most_waves> clocks_{};
  std::array<Clock, most_waves> released_{};
  std::uint32_t have_released_ = 0;
  std::array<Clock, 2> barriers_{};  // no wave can be two rounds ahead of another
  std::unordered_map<std::uintptr_t, Clock> published_;
};

}  // namespace wavejit::emulator
