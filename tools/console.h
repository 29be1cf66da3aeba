#pragma once

#include <wavejit/log.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace wavejit::cli {

/// Writes to standard output at once. Throws `IoError`.
void print(std::string_view text);
/// Writes `wavejit: LABEL: MESSAGE` to standard error. Thread-safe.
void print_message(std::string_view label, std::string_view message);
void print_error(std::string_view message);

/// Sends the library's log to standard error, from `warn` up unless `WAVEJIT_LOG` says otherwise.
LogOptions console_log();

/// Whether standard output is a terminal that wants colour.
bool use_colour();

/// Shows a bar under the messages, if standard error is a terminal, until the last step is done.
void start_progress(std::size_t steps);
/// Thread-safe.
void advance_progress();
void end_progress();

}  // namespace wavejit::cli
