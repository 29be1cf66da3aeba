#pragma once

#include "runtime/backend.h"
#include "runtime/hsa/stream.h"
#include "support/log.h"

namespace wavejit::hsa {

/// Loads the code through ROCr. The module's constructors and destructors run on `stream`.
std::unique_ptr<backend::Module> load_module(const Agent& agent, const QueuePool& queues,
                                             Stream& stream, const CodeObject& code,
                                             const Log& log);

}  // namespace wavejit::hsa
