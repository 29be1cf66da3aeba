#include "tools/commands.h"
#include "tools/console.h"
#include "tools/signals.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <new>

namespace {

using wavejit::cli::print_error;

/// If a standard stream is closed, the next file that we open would receive what is meant for it.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

int exit_status(int argc, char** argv) {
  try {
    return wavejit::cli::execute(std::vector<std::string>(argv + (argc > 0), argv + argc));
  } catch (const wavejit::cli::UsageError& error) {
    print_error(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    print_error("out of memory");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  fill_closed_streams();
  wavejit::cli::catch_signals();
  const int status = exit_status(argc, argv);
  static_cast<void>(std::fflush(nullptr));
  std::_Exit(status);  // LLVM's static destructors would only add to the wait
}
