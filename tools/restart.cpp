#include "tools/restart.h"

#include "support/memory_use.h"
#include "support/stopwatch.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace wavejit::cli {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> command_line;
std::vector<char*> arguments;
std::atomic<bool> allowed = false;

}  // namespace

void allow_restart(std::vector<std::string> words) {
  command_line = std::move(words);
  command_line.insert(command_line.begin(), {"wavejit", "compile", "--isolate"});
  for (std::string& word : command_line) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  allowed = true;
}

void forbid_restart() { allowed = false; }

void restart_with_workers() {
  if (!allowed) return;
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);  // the new program would inherit a handler's mask
  execv("/proc/self/exe", arguments.data());
}

void watch(const CompileFuture& compile) {
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 30U;
  const Clock::time_point deadline = Clock::now() + 5min;
  while (allowed && !compile.wait_for(20ms))
    if (Clock::now() > deadline ||
        memory_use(getpid()).value_or(MemoryUse{}).private_bytes > most_bytes)
      restart_with_workers();
}

}  // namespace wavejit::cli
