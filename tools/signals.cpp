#include "tools/signals.h"

#include "tools/restart.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

namespace wavejit::cli {
namespace {

struct Signal {
  int number;
  const char* text;
  bool crash;
};

constexpr std::array signals{
    Signal{SIGSEGV, "crashed with a segmentation fault", true},
    Signal{SIGBUS, "crashed with a bus error", true},
    Signal{SIGILL, "crashed on an illegal instruction", true},
    Signal{SIGFPE, "crashed on an arithmetic fault", true},
    Signal{SIGTRAP, "crashed on a trap", true},
    Signal{SIGABRT, "aborted", true},
    Signal{SIGSYS, "a system call was forbidden", false},
    Signal{SIGXCPU, "the limit on CPU time was reached", false},
    Signal{SIGINT, "interrupted", false},
    Signal{SIGTERM, "terminated", false},
    Signal{SIGHUP, "the terminal hung up", false},
};

std::atomic<const char*> crash_advice = "";

void say(const char* text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text, std::strlen(text));
}

void report_and_exit(int number) {
  static std::atomic_flag reporting;
  while (reporting.test_and_set()) pause();  // another thread is ending the process
  for (const Signal& signal : signals) {
    if (signal.number != number) continue;
    if (signal.crash) restart_with_workers();
    say("wavejit: error: ");
    say(signal.text);
    if (signal.crash) say(crash_advice);
    say("\n");
  }
  _exit(1);
}

}  // namespace

void catch_signals() {
  // A stack overflow leaves no room for the handler. The library's threads have their own.
  static std::array<char, 1U << 16U> alternate_stack;
  const stack_t stack{.ss_sp = alternate_stack.data(), .ss_size = alternate_stack.size()};
  sigaltstack(&stack, nullptr);

  struct sigaction action{};
  action.sa_handler = report_and_exit;
  action.sa_flags = SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const Signal& signal : signals) {
    struct sigaction inherited{};
    sigaction(signal.number, &action, &inherited);
    // As under nohup.
    if (!signal.crash && inherited.sa_handler == SIG_IGN) std::signal(signal.number, SIG_IGN);
  }

  // The write fails instead, and is reported with its file's name.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void set_crash_advice(const char* advice) { crash_advice = advice; }

}  // namespace wavejit::cli
