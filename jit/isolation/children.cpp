#include "jit/isolation/children.h"

#include "jit/isolation/protocol.h"
#include "support/files.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <sstream>

namespace wavejit::isolation {
namespace {

std::string find_executable() {
  const std::filesystem::path beside = library_folder() / "wavejit-worker";
  std::filesystem::path prefix = library_folder().parent_path();
  // The library may be one level down, in lib, or two, in lib/x86_64-linux-gnu.
  for (const std::filesystem::path& candidate :
       {prefix / "libexec/wavejit/wavejit-worker", beside,
        prefix.parent_path() / "libexec/wavejit/wavejit-worker"})
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  throw IoError(formatted("wavejit-worker is neither in {} nor in {}",
                          in_quotes((prefix / "libexec/wavejit").string()),
                          in_quotes(library_folder().string())));
}

}  // namespace

pid_t spawn_worker(int socket) {
  std::string executable = find_executable();
  // Before glibc 2.29, a descriptor that is moved onto itself still closes at the exec.
  const Descriptor copy(fcntl(socket, F_DUPFD_CLOEXEC, worker_socket + 1));
  if (!copy) throw IoError("cannot pass a socket to a worker: " + system_message(errno));
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, copy.get(), worker_socket);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  pid_t id = -1;
  const std::array<char*, 2> arguments{executable.data(), nullptr};
  const int error = posix_spawn(&id, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw IoError(formatted("cannot start {}: {}", in_quotes(executable), system_message(error)));
  return id;
}

bool is_running(pid_t child) {
  siginfo_t end{};
  return waitid(P_PID, child, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid == 0;
}

std::optional<int> end_child(pid_t child) {
  int status = 0;
  pid_t reaped = waitpid(child, &status, WNOHANG);
  if (reaped == 0) {  // only then is the id surely still that of our child
    kill(child, SIGKILL);
    reaped = TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  }
  return reaped == child ? std::optional(status) : std::nullopt;
}

/// The kernel's own flag also tells of a fork from before this library was loaded.
bool is_forked_process() {
  constexpr unsigned forked_without_exec = 0x40;  // PF_FORKNOEXEC
  constexpr int fields_before_flags = 6;
  try {
    const std::string status = read_file("/proc/self/stat");
    std::istringstream fields(status.substr(status.rfind(')') + 1));
    std::string skipped;
    for (int i = 0; i < fields_before_flags; ++i) fields >> skipped;
    unsigned flags = 0;
    fields >> flags;
    return (flags & forked_without_exec) != 0;
  } catch (const IoError&) {
    return false;
  }
}

}  // namespace wavejit::isolation
