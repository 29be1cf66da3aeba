#pragma once

#include "jit/settings.h"
#include "jit/stages.h"

#include <memory>

namespace wavejit {

/// Stages that run in long-lived worker processes, one for each thread that is calling.
/// `settings` must outlive the result, and every plan must name the same device libraries.
std::unique_ptr<Stages> make_worker_pool(const IsolationSettings& settings);

}  // namespace wavejit
