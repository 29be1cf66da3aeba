#include "tools/console.h"

#include "support/files.h"

#include <wavejit/error.h>

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <mutex>

namespace wavejit::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

std::mutex console_mutex;
std::size_t steps_done = 0;
std::size_t step_count = 0;  // 0 while no bar is shown

bool is_capable_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

/// Writes `lines` where the bar was, and the bar again after them.
void redraw(std::string_view lines) {
  std::string text(step_count != 0 ? erase_line : "");
  text += lines;
  if (step_count != 0) {
    constexpr std::size_t width = 30;
    const std::size_t filled = width * steps_done / step_count;
    text += "compiling [" + std::string(filled, '#') + std::string(width - filled, '.') + "] " +
            std::to_string(steps_done) + "/" + std::to_string(step_count);
  }
  write_all(STDERR_FILENO, text);
}

}  // namespace

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text))
    throw IoError("cannot write to standard output: " + system_message(errno));
}

void print_message(std::string_view label, std::string_view message) {
  const std::scoped_lock lock(console_mutex);
  redraw("wavejit: " + std::string(label) + ": " + std::string(message) + "\n");
}

void print_error(std::string_view message) { print_message("error", message); }

LogOptions console_log() {
  return {.sink = [](LogLevel level, std::string_view message) {
    constexpr std::array labels{"trace", "debug", "info", "warning", "error", "error"};
    print_message(labels.at(static_cast<std::size_t>(level)), message);
  }};
}

bool use_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return (no_colour == nullptr || *no_colour == '\0') && is_capable_terminal(STDOUT_FILENO);
}

void start_progress(std::size_t steps) {
  if (!is_capable_terminal(STDERR_FILENO)) return;
  const std::scoped_lock lock(console_mutex);
  steps_done = 0;
  step_count = steps;
  redraw("");
}

void advance_progress() {
  const std::scoped_lock lock(console_mutex);
  if (steps_done == step_count) return;
  ++steps_done;
  redraw("");
}

void end_progress() {
  const std::scoped_lock lock(console_mutex);
  if (step_count != 0) write_all(STDERR_FILENO, erase_line);
  steps_done = step_count = 0;
}

}  // namespace wavejit::cli
