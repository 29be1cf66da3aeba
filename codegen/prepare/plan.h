// What the first stage takes and gives.
#pragma once

#include "codegen/prepare/specialise.h"
#include "codegen/prepare/stage_options.h"
#include "target/target_id.h"

#include <wavejit/options.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wavejit {

/// Everything besides the input that decides a plan.
struct PlanOptions : CompileOptions {
  /// Serves if neither `arch` nor the IR names a GPU.
  std::string default_arch;
  /// Whether the units will go through the inliner, which decides what a copy costs.
  bool inlines = true;

  template <class Self>
  static auto fields(Self& self) {
    return std::tuple_cat(wire::Members<CompileOptions>::fields(self),
                          std::tie(self.default_arch, self.inlines));
  }
};

/// What the input says of a kernel, to record in the output and to check it against.
struct PlannedKernel {
  std::string name;
  std::vector<std::string> argument_types;
  std::optional<std::uint32_t> max_block_size;
  std::optional<std::array<std::uint32_t, 3>> required_block;
  std::uint32_t wave_size = 0;
  std::uint32_t min_block_size = 1;
  std::vector<Assumption> assumptions;

  WAVEJIT_FIELDS(name, argument_types, max_block_size, required_block, wave_size, min_block_size,
                 assumptions)
};

struct Unit {
  /// Canonical text: it changes only if this unit's own contents do.
  std::string ir;
  std::vector<std::string> kernels;  ///< None in a unit of data.
  std::vector<std::string> globals;  ///< Those defined here that the host can look up.
  std::vector<std::uint32_t> needs;  ///< The units that must be linked with this one.
  std::uint64_t cost = 0;            ///< A guess at its compile time, in instructions.
  std::vector<std::string> members;  ///< Every function and variable defined here.
  std::string reason;                ///< Why these are one unit.

  WAVEJIT_FIELDS(ir, kernels, globals, needs, cost, members, reason)
};

struct Plan {
  TargetId target;
  std::vector<PlannedKernel> kernels;  ///< In the module's order.
  std::vector<Unit> units;
  std::vector<std::string> printf_formats;
  std::vector<std::string> warnings;
  bool is_assembly = false;  ///< Its one unit is GCN.
  /// It took code from `opencl.bc`, which is too large to hash for every key. Only its units, whose
  /// text holds that code, may be cached.
  bool used_opencl = false;
  /// An input of relocatable objects has these in place of units, and then what they link to.
  std::vector<std::string> objects;
  std::string linked;

  [[nodiscard]] std::vector<std::string> kernel_names() const;

  WAVEJIT_FIELDS(target, kernels, units, printf_formats, warnings, is_assembly, used_opencl,
                 objects, linked)
};

/// The ROCm device libraries of one folder. Either is empty if it is not there.
struct DeviceLibrarySet {
  std::string folder;
  std::string ocml;
  std::string ockl;
  std::vector<std::string> processors;  ///< The GPUs that they know; empty if there is no telling.

  WAVEJIT_FIELDS(folder, ocml, ockl, processors)
};

struct DeviceLibraries {
  std::vector<DeviceLibrarySet> sets;  ///< In order of preference.
  std::string searched;                ///< The folders that had none; for messages.

  WAVEJIT_FIELDS(sets, searched)
};

/// The units that define `names`, and all that they need, in the plan's order. All for no names.
std::vector<const Unit*> select_units(const Plan& plan, const std::vector<std::string>& names);

}  // namespace wavejit
