// For one input, starting a worker would add a quarter to the command's time. So `compile` works in
// its own process, and starts over with `--isolate` if that goes badly. A crash, a hang and a lack
// of memory then end as they do with workers: in an error and a reproducer.
#pragma once

#include <wavejit/compiler.h>

#include <string>
#include <vector>

namespace wavejit::cli {

/// `words` follow `compile` on the command line. The inputs must be readable a second time.
void allow_restart(std::vector<std::string> words);
void forbid_restart();

/// Returns only if that is not allowed, or fails. A signal handler may call it.
void restart_with_workers();

/// Waits for the compile, and restarts if it takes far more time or memory than is usual.
void watch(const CompileFuture& compile);

}  // namespace wavejit::cli
