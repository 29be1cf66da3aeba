// The worker's side.
#include "jit/isolation/channel.h"
#include "jit/isolation/protocol.h"
#include "jit/stages.h"
#include "llvm_host/llvm_options.h"
#include "llvm_host/setup.h"
#include "support/build_id.h"
#include "support/files.h"
#include "support/thread_pool.h"

#include <wavejit/export.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace wavejit::isolation {
namespace {

// The headers of an older system lack them, and its kernel then says that it does too.
constexpr long pidfd_open_call = 434;
constexpr long close_range_call = 436;

/// Those that the host did not mark to be closed at an exec.
void close_inherited_descriptors() {
  if (syscall(close_range_call, worker_socket + 1, ~0U, 0) == 0) return;
  for (long descriptor = sysconf(_SC_OPEN_MAX) - 1; descriptor > worker_socket; --descriptor)
    close(static_cast<int>(descriptor));
}

template <class Result>
std::string done(const Result& result) {
  return wire::encode(std::tuple<Status, const Result&>(Status::done, result));
}

std::string answer(std::string_view request, DeviceLibraries& libraries) {
  try {
    Stages stages;
    wire::Reader reader(request);
    switch (reader.next<Operation>()) {
    case Operation::plan: {
      auto [input, options, sent] = reader.next<PlanArguments>();
      if (sent) libraries = std::move(*sent);
      return done(stages.plan(input, options, libraries));
    }
    case Operation::compile: {
      const auto unit = reader.next<UnitRequest>();
      static bool has_options = false;  // every request to one worker has the same
      if (!has_options) set_llvm_options(unit.options.llvm_option);
      has_options = true;
      return done(stages.compile(unit));
    }
    case Operation::translate: return done(stages.translate(reader.next<TranslateRequest>()));
    case Operation::compile_for_host: {
      const auto module = reader.next<emulator::ModulePlan>();
      return done(stages.compile_for_host(module, reader.next<emulator::HostCodeOptions>()));
    }
    }
    throw ParseError("the request names no stage");
  } catch (const std::exception&) {
    return wire::encode(std::tuple(Status::failed, current_failure()));
  }
}

void serve() {
  const Wait wait = [](short events) {
    pollfd socket{worker_socket, events, 0};
    poll(&socket, 1, -1);
  };
  if (!send_message(worker_socket, build_id(), wait)) return;
  initialize_llvm();
  DeviceLibraries libraries;
  while (const auto request = receive_message(worker_socket, wait))
    if (!send_message(worker_socket, answer(*request, libraries), wait)) return;
}

/// A fork of the parent may hold the socket open, so the parent itself is watched too. The signal
/// that the kernel offers for this would come when the spawning thread ends, not its process.
void wait_for_parent_to_go(pid_t parent) {
  const Descriptor process(static_cast<int>(syscall(pidfd_open_call, parent, 0)));
  std::array<pollfd, 2> watched{{{worker_socket, POLLRDHUP, 0}, {process.get(), POLLIN, 0}}};
  constexpr int without_pidfd_ms = 200;
  while (getppid() == parent &&
         poll(watched.data(), watched.size(), process ? -1 : without_pidfd_ms) <= 0) {
  }
}

}  // namespace

/// Not part of the API: it takes the whole process over.
extern "C" WAVEJIT_API int wavejit_internal_worker_main() {
  const pid_t parent = getppid();
  close_inherited_descriptors();
  const rlimit no_core_dumps{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  // If the machine runs out of memory, the kernel should take a worker and not the host.
  write_all(Descriptor(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)).get(), "1000");

  ThreadPool pool(1);
  pool.submit({}, [] {
    serve();
    std::_Exit(0);
  });
  wait_for_parent_to_go(parent);
  std::_Exit(0);
}

}  // namespace wavejit::isolation
