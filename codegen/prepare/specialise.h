#pragma once

#include "support/wire.h"

#include <wavejit/tuning.h>

#include <vector>

namespace llvm {
class Function;
}  // namespace llvm

namespace wavejit {

/// What a launch must be checked for. These are the fields of the same names in `ArgumentInfo`.
struct Assumption {
  std::uint32_t position = 0;
  std::optional<std::uint64_t> fixed_bits;
  std::uint32_t alignment = 0;
  bool no_alias = false;

  WAVEJIT_FIELDS(position, fixed_bits, alignment, no_alias)
};

/// Builds the facts into the kernel, whose signature stays as it is.
/// Throws an `OptionError` for one that does not suit its argument.
std::vector<Assumption> specialise_arguments(llvm::Function& kernel,
                                             const std::map<unsigned, ArgumentFacts>& arguments);

}  // namespace wavejit
