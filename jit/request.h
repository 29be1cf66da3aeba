#pragma once

#include "codegen/prepare/plan.h"
#include "codegen/unit/unit.h"
#include "jit/settings.h"
#include "support/hash.h"

#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

/// A caller's options, checked and sorted by the stage that they affect, and the keys that follow.
struct Request {
  CompileOptions options;  ///< In their canonical form, without `link`, which `plan` holds.
  PlanOptions plan;
  CompileOptions unit;
  /// It changes no byte, but whoever sets it wants to see that for themselves, so keys cover it.
  bool stock_llvm = false;

  Key plan_key;    ///< Covers the input, `plan`, the device libraries and this build.
  Key module_key;  ///< Covers that, and the options of the later stages.

  /// Callers share work in progress only if it ends alike for them, in failure too.
  [[nodiscard]] Key flight_key(const Key& key) const;
};

/// Throws `OptionError` or `LimitError`. `libraries` is the hash of the device libraries.
Request make_request(std::string_view input, CompileOptions options, std::string_view default_arch,
                     const Settings& settings, const Key& libraries);

/// Library code is part of a unit's text by now, so the libraries need no place in its key.
Key unit_key(const TargetId& target, const Request& request, std::string_view text);

}  // namespace wavejit
