// Child processes of a host that may reap them itself, or ignore SIGCHLD.
#pragma once

#include <sys/types.h>

#include <optional>

namespace wavejit::isolation {

/// Starts wavejit-worker with `socket`, no other file of the host's, and no signal from its
/// terminal. Throws `IoError`.
pid_t spawn_worker(int socket);

bool is_running(pid_t child);

/// Kills the child if it still runs, and reaps it. Returns its wait status, unless the host has
/// reaped it already.
std::optional<int> end_child(pid_t child);

/// Whether this process is a fork that has executed no program since.
bool is_forked_process();

}  // namespace wavejit::isolation
