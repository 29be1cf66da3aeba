#pragma once

#include "support/wire.h"

#include <wavejit/error.h>

#include <array>
#include <exception>
#include <string>
#include <string_view>

namespace wavejit {

/// An error as a value: it can cross to another process, and serve several callers, each of whom
/// has a name of their own for the input.
struct Failure {
  ErrorKind kind = ErrorKind::compile;
  std::string message;
  std::string kernel;
  unsigned line = 0;
  unsigned column = 0;
  std::string reproducer;
  WorkerFault fault = WorkerFault::crash;
  /// Of an early verdict: VGPRs, spilled VGPRs and bytes of scratch.
  std::array<std::uint32_t, 3> estimate{};

  WAVEJIT_FIELDS(kind, message, kernel, line, column, reproducer, fault, estimate)
};

/// Describes the exception that is being handled.
Failure current_failure();

/// The typed error, its message led by the input's name and any line and column.
std::exception_ptr to_exception(const Failure& failure, std::string_view input_name);

/// Throws the error as it was before it became a `Failure`.
[[noreturn]] void rethrow(const Failure& failure);

}  // namespace wavejit
