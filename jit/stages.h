#pragma once

#include "codegen/link/link.h"
#include "codegen/split/make_plan.h"
#include "codegen/unit/unit.h"

namespace wavejit {

/// Where the three stages run: here, unless a subclass sends them elsewhere. Thread-safe.
class Stages {
public:
  virtual ~Stages() = default;

  virtual Plan plan(std::string_view input, const PlanOptions& options,
                    const DeviceLibraries& libraries) {
    return make_plan(input, options, libraries);
  }
  virtual UnitResult compile(const UnitRequest& request) { return compile_unit(request); }
  virtual std::string link(LinkRequest request) { return link_objects(std::move(request)); }
};

}  // namespace wavejit
