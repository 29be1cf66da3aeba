// The third stage: from objects to one checked HSACO.
#pragma once

#include "codegen/prepare/plan.h"
#include "codegen/unit/unit.h"

#include <string>
#include <vector>

namespace wavejit {

struct LinkRequest {
  std::vector<UnitObject> objects;
  std::vector<PlannedKernel> kernels;  ///< Those in `objects`, in the order to list them.
  std::vector<std::string> printf_formats;
};

/// Links the objects under one metadata note. Thread-safe; equal requests give equal bytes.
std::string link_objects(LinkRequest request);

}  // namespace wavejit
