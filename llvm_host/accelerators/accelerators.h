// Quicker ways to the results of LLVM's own back end, where that is wasteful. Each gives the
// same bytes. They lean on LLVM's internals, so they are built only for the version that they were
// checked on.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

namespace llvm {
class Module;
class Pass;
namespace legacy {
class PassManagerBase;
}  // namespace legacy
}  // namespace llvm

namespace wavejit {

enum class Accelerator : std::uint8_t {
  interference,
  evictions,
  gap_weights,
  twin_units,
  slot_numbers,
  vopd_pairing,
  dependence_order,
  poison_reuse,
  debug_values,
  register_sweeps,
  matrix_hazards,
  lookups,
  count,
};

/// The passes that an accelerator must know itself to be in.
enum class AcceleratedPass : std::uint8_t { other, strength_reduction, scheduler };

/// Turns them on for this thread, while it lives. What they remember ends with it.
class Acceleration {
public:
  explicit Acceleration(bool on);
  Acceleration(const Acceleration&) = delete;
  Acceleration& operator=(const Acceleration&) = delete;
  ~Acceleration();

  /// Null if they are off.
  static Acceleration* current() { return current_; }

  /// An accelerator's own state, which it makes on first use.
  struct State {
    virtual ~State() = default;
  };
  template <class Own>
  Own& state(Accelerator accelerator) {
    auto& slot = states_[static_cast<std::size_t>(accelerator)];
    if (!slot) [[unlikely]]
      slot = std::make_unique<Own>();
    return static_cast<Own&>(*slot);
  }
  void forget(Accelerator accelerator) { states_[static_cast<std::size_t>(accelerator)].reset(); }

  AcceleratedPass pass = AcceleratedPass::other;
  std::uint64_t renumberings = 0;  ///< Of instructions' places.

private:
  static inline thread_local Acceleration* current_ = nullptr;
  std::array<std::unique_ptr<State>, static_cast<std::size_t>(Accelerator::count)> states_;
};

/// How often it has taken effect on this thread; for tests.
std::uint64_t& uses_of(Accelerator accelerator);

/// Adds the pass that LLVM asks for, with what accelerates it.
void add_accelerated(llvm::legacy::PassManagerBase& passes, llvm::Pass* pass, bool has_variables);

/// Whether its debug information goes beyond line tables.
bool has_debug_variables(const llvm::Module& module);

}  // namespace wavejit
