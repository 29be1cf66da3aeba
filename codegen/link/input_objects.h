#pragma once

#include "codegen/prepare/plan.h"

namespace wavejit {

/// Links relocatable objects that another compiler made, into `Plan::linked`. They must agree with
/// `arch`, unless that is empty.
Plan link_input_objects(std::vector<std::string> objects, std::string_view arch);

}  // namespace wavejit
