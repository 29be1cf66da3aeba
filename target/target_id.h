#pragma once

#include "llvm_host/target_machine.h"

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace wavejit {

/// What an emulated device stands in for when nothing names a GPU.
inline constexpr std::string_view default_processor = "gfx942";

/// A GPU and its settings, as in `gfx90a:sramecc+:xnack-`. An unset one means "either".
struct TargetId {
  std::string processor;
  std::optional<bool> sramecc{};
  std::optional<bool> xnack{};

  /// The canonical spelling.
  [[nodiscard]] std::string str() const;
  /// The settings as LLVM features, such as `+sramecc,-xnack`.
  [[nodiscard]] std::string features() const;
  /// Spelt as a kernel's own features are, so that kernels and declarations share one subtarget.
  [[nodiscard]] Subtarget subtarget() const;
  /// Whether it stands for a family, as `gfx11-generic` does.
  [[nodiscard]] bool is_generic() const { return processor.ends_with("-generic"); }
  /// gfx125x needs an entry sequence that LLVM 22 does not write.
  [[nodiscard]] bool can_be_compiled_for() const { return !processor.starts_with("gfx125"); }
  [[nodiscard]] bool supports_wave_size(unsigned lanes) const;
  [[nodiscard]] unsigned default_wave_size() const { return supports_wave_size(32) ? 32 : 64; }

  bool operator==(const TargetId&) const = default;

  template <class Self>
  static auto fields(Self& self) {
    return std::tie(self.processor, self.sramecc, self.xnack);
  }
};

/// Takes any case, an alias such as `fiji`, and a leading `amdgcn-amd-amdhsa--`.
/// Throws an `OptionError` that says what is wrong.
TargetId parse_target_id(std::string_view text);

/// All that LLVM knows, without their aliases.
std::vector<std::string> known_processors();

/// The processor's `gfx` name, or empty if LLVM does not know it.
std::string canonical_processor(std::string_view name);

}  // namespace wavejit
