// The fields of `Target`, once, for JSON and Python.
#pragma once

#include "support/option.h"

#include <wavejit/target.h>

namespace wavejit {

/// Calls `visit(name, value)` for each.
template <class Visit>
void for_each_target_field(const Target& target, const Visit& visit) {
  static_assert(detail::field_count<Target>() == 12, "each field of Target needs a line");
  visit("arch", target.arch);
  visit("triple", target.triple);
  visit("data_layout", target.data_layout);
  visit("wave_size", target.wave_size);
  visit("wave_sizes", target.wave_sizes);
  visit("lds_bytes", target.lds_bytes);
  visit("max_vgprs", target.max_vgprs);
  visit("max_agprs", target.max_agprs);
  visit("max_sgprs", target.max_sgprs);
  visit("max_block_size", target.max_block_size);
  visit("max_occupancy", target.max_occupancy);
  visit("features", target.features);
}

}  // namespace wavejit
