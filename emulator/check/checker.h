// Judges the accesses of one thread's workgroups by every check: bounds, races and unwritten LDS.
#pragma once

#include "emulator/check/bounds.h"
#include "emulator/check/global_shadow.h"
#include "emulator/check/lds_shadow.h"

#include <optional>
#include <string>

namespace wavejit::emulator {

class Checker {
public:
  /// `races` is null unless races on global memory are looked for.
  Checker(const CheckedMemory& memory, unsigned wave_size, const Places& places,
          GlobalShadow* races);

  /// Each returns what is wrong with the access, if anything is.
  std::optional<Finding> check_lds(const CheckedAccess& access);
  std::optional<Finding> check_global(const CheckedAccess& access);
  [[nodiscard]] std::optional<Finding> unwritten_read() const;

  void start_workgroup(const std::array<std::uint32_t, 3>& id);
  LdsShadow& shadow() { return shadow_; }
  /// Whether it must see every access to global memory, and not only those that leave a buffer.
  [[nodiscard]] bool watches_all() const { return races_ != nullptr || !strided_.empty(); }
  void forget_allocations() { bounds_.forget_allocations(); }

private:
  std::optional<Finding> check_race(const CheckedAccess& access);
  void note_atomic(const CheckedAccess& access);
  [[nodiscard]] std::string describe_lds(std::uint32_t offset) const;
  [[nodiscard]] std::string at(std::uint32_t place) const;

  const Places& places_;
  GlobalShadow* races_;
  unsigned wave_size_;
  std::uintptr_t lds_start_;
  std::span<const backend::BufferArgument> strided_;  // all the arguments, if any has gaps
  LdsShadow shadow_;
  Bounds bounds_;
  std::array<std::uint32_t, 3> id_{};
  std::uint32_t workgroup_ = 0;  // its number in the launch's shadow
};

}  // namespace wavejit::emulator
