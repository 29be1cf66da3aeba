#include "jit/isolation/worker_process.h"

#include "jit/isolation/channel.h"
#include "jit/isolation/children.h"
#include "support/build_id.h"
#include "support/memory_use.h"
#include "support/stop.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace wavejit::isolation {
namespace {

using namespace std::chrono_literals;

std::string describe_end(std::optional<int> status) {
  if (status && WIFSIGNALED(*status)) {
    const int signal = WTERMSIG(*status);
    return formatted("{} by signal {} ({})", signal == SIGKILL ? "was killed" : "crashed, ended",
                     signal, strsignal(signal));
  }
  return status ? formatted("exited with status {}", WEXITSTATUS(*status)) : "died";
}

/// Counts only the time in which this process ran. A long gap between two looks means that it was
/// stopped, or its machine suspended.
class RunningTime {
public:
  Clock::duration look() {
    constexpr Clock::duration longest_gap = 250ms;
    const Clock::time_point before = std::exchange(last_, Clock::now());
    return total_ += std::min(last_ - before, longest_gap);
  }

private:
  Clock::time_point last_ = Clock::now();
  Clock::duration total_{};
};

bool becomes_ready(int socket, short events, std::chrono::milliseconds patience) {
  pollfd watched{socket, events, 0};
  return poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

}  // namespace

WorkerProcess::WorkerProcess(const IsolationSettings& settings) : settings_(settings) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw IoError("cannot make a socket for a worker: " + system_message(errno));
  socket_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  // A host that has closed a standard stream may still print to it.
  if (socket_.get() <= STDERR_FILENO)
    socket_ = Descriptor(fcntl(socket_.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  socket_identity_ = identity_of(socket_.get());
  if (!socket_identity_) throw IoError("cannot keep a worker's socket: " + system_message(errno));
  id_ = spawn_worker(theirs.get());
}

WorkerProcess::~WorkerProcess() {
  // A host that reaps it should see a clean exit.
  if (dismissed_ && has_socket()) becomes_ready(socket_.get(), POLLHUP, 100ms);
  stop();
  if (!has_socket()) socket_.release();
}

bool WorkerProcess::has_socket() const { return identity_of(socket_.get()) == socket_identity_; }

void WorkerProcess::dismiss() {
  dismissed_ = has_socket() && shutdown(socket_.get(), SHUT_WR) == 0;
}

std::optional<int> WorkerProcess::stop() {
  return std::exchange(stopped_, true) ? std::nullopt : end_child(id_);
}

std::uint64_t WorkerProcess::resident_bytes() const {
  return memory_use(id_).value_or(MemoryUse{}).private_bytes;
}

void WorkerProcess::check_socket() const {
  if (!has_socket()) throw WorkerLost("lost its socket, which the host closed");
}

void WorkerProcess::check_limits(Clock::duration spent) const {
  if (spent > settings_.timeout) {
    throw WorkerError(WorkerFault::timeout,
                      formatted("the compile timed out after {:g} s. Raise timeout, or simplify "
                                "the IR.",
                                std::chrono::duration<double>(settings_.timeout).count()));
  }
  // Watching resident memory is fairer than an address space limit, which counts unused stacks.
  if (resident_bytes() > settings_.memory_limit) {
    throw WorkerError(WorkerFault::memory,
                      formatted("the compile went past its memory limit of {} MiB. Raise "
                                "memory_limit, or simplify the IR.",
                                settings_.memory_limit >> 20U));
  }
}

void WorkerProcess::report_end(bool had_request) {
  check_socket();
  const std::optional<int> status = stop();
  const std::string end = describe_end(status);
  // No compile raises SIGKILL, and one that was meant for an idle worker may land late.
  const bool was_killed = status && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGKILL;
  if (!had_request || (was_killed && has_answered_)) throw WorkerLost(end);
  throw WorkerError(WorkerFault::crash, formatted("the compile's worker {}.", end));
}

std::string WorkerProcess::exchange(std::string_view request) {
  RunningTime time;
  bool had_request = false;
  const Wait wait = [&](short events) {
    while (!becomes_ready(socket_.get(), events, stop_poll_interval)) {
      throw_if_stopped();
      check_socket();
      // A fork of the host may hold the worker's end open, so the socket need not tell.
      if (!is_running(id_) && !becomes_ready(socket_.get(), events, 0ms)) report_end(had_request);
      check_limits(time.look());
    }
    check_socket();
  };
  check_socket();
  if (!greeted_) {
    const auto greeting = receive_message(socket_.get(), wait);
    if (!greeting) report_end(had_request);
    if (*greeting != build_id()) throw WorkerLost("uses another build of the library");
    greeted_ = true;
  }
  had_request = send_message(socket_.get(), request, wait);
  if (!had_request) report_end(had_request);
  auto reply = receive_message(socket_.get(), wait);
  if (!reply) report_end(/*had_request=*/errno != ECONNRESET);
  has_answered_ = true;
  return std::move(*reply);
}

}  // namespace wavejit::isolation
