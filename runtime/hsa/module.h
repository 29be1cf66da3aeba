#pragma once

#include "runtime/backend.h"
#include "runtime/hsa/queue.h"

namespace wavejit::hsa {

/// Loads the code through ROCr.
std::unique_ptr<backend::Module> load_module(const Agent& agent, const QueuePool& queues,
                                             const CodeObject& code);

}  // namespace wavejit::hsa
