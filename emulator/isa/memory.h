// The memory that one thread's workgroups reach: global, LDS and scratch.
#pragma once

#include "emulator/check/checker.h"
#include "emulator/isa/hazards.h"
#include "emulator/isa/wave.h"

namespace wavejit::emulator::isa {

/// One lane's access.
struct Access {
  unsigned lane;
  u64 address;
  unsigned size;
  u32 kind;
  const std::byte* stored = nullptr;
  u32 spared = 0;  ///< The bits of its word that an atomic leaves as they are.

  [[nodiscard]] bool writes() const { return (kind & access::write) != 0; }
};

/// The first bytes of an access. The rest read as zero, and are not written.
struct Reach {
  std::byte* data = nullptr;
  unsigned size = 0;
};

/// What one instruction has accessed, for a profile.
struct Observed {
  std::vector<Access> global;
  std::vector<Access> lds;
  bool scratch = false;
};

/// Each function that takes an access throws a `Finding` for one that the checks refuse.
class Memory {
public:
  struct Checks {
    Bounds* bounds = nullptr;
    Checker* checker = nullptr;  ///< It implies `bounds`.
    WrittenWords* written = nullptr;
    Observed* observed = nullptr;
  };

  Memory(std::span<std::byte> lds, const Checks& checks);

  Reach global(const Wave& wave, const Access& access) {
    const Window& window = windows_[access.writes() ? 1 : 0];
    if ((access.kind & slow_kinds_) != 0 || !window.holds(access.address, access.size))
      return check_global(wave, access);
    return {pointer_to(access.address), access.size};
  }
  Reach lds(const Wave& wave, const Access& access) {
    if (watches_lds_ || access.address + access.size > lds_.size()) return check_lds(wave, access);
    return {lds_.data() + access.address, access.size};
  }
  [[nodiscard]] Reach scratch(const Wave& wave, const Access& access) const;
  Reach flat(const Wave& wave, Access access);
  /// For the scalar unit, which reads whole words and more of them than the kernel needs.
  Reach constant(const Wave& wave, u64 address, unsigned size);

  /// These bytes of LDS arrive with the vector memory operation that the wave issued last.
  void expect_in_lds(const Wave& wave, u64 address, unsigned size, u64 number);
  void forget_allocations();

private:
  struct Window {
    u64 start = 0;
    u64 size = 0;

    [[nodiscard]] bool holds(u64 address, unsigned bytes) const {
      return address - start < size && bytes <= size - (address - start);
    }
  };
  struct Arrival {
    const Waits* waits = nullptr;
    u64 number = 0;
  };

  static std::byte* pointer_to(u64 address) { return std::bit_cast<std::byte*>(address); }
  [[nodiscard]] std::optional<Finding> judge_global(const Wave& wave, const Access& access) const;
  Reach check_global(const Wave& wave, Access access);
  Reach check_lds(const Wave& wave, Access access);
  std::pair<std::atomic<u64>&, u64> written_bit(u64 address);

  std::span<std::byte> lds_;
  Checks checks_;
  std::array<Window, 2> windows_{};  // that were last found fit to read, and to write
  u32 slow_kinds_ = 0;
  bool watches_lds_;
  std::vector<Arrival> arrivals_;  // for each word of LDS, once a load has gone straight there
  std::pair<u64, WrittenWords::Page*> page_{0, nullptr};
};

}  // namespace wavejit::emulator::isa
