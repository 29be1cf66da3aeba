#include "jit/failure.h"

#include "support/text.h"

#include <new>

namespace wavejit {

std::string_view to_string(WorkerFault fault) {
  switch (fault) {
  case WorkerFault::timeout: return "timeout";
  case WorkerFault::memory: return "memory";
  case WorkerFault::crash: break;
  }
  return "crash";
}

Failure current_failure() {
  try {
    throw;
  } catch (const ParseError& error) {
    return {error.kind(), error.what(), error.kernel(), error.line(), error.column()};
  } catch (const WorkerError& error) {
    return {error.kind(), error.what(), error.kernel(), 0, 0, error.reproducer(), error.fault()};
  } catch (const SpillError& error) {
    const KernelInfo& kernel = error.kernels().at(0);
    return {.kind = error.kind(),
            .message = error.what(),
            .kernel = kernel.name,
            .estimate = {kernel.vgprs, kernel.vgpr_spills, kernel.scratch_bytes}};
  } catch (const Error& error) {
    return {error.kind(), error.what(), error.kernel()};
  } catch (const std::bad_alloc&) {
    return {ErrorKind::limit, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorKind::compile, formatted("internal error: {}", error.what())};
  }
}

void rethrow(const Failure& failure) {
  const auto& [kind, message, kernel, line, column, reproducer, fault, estimate] = failure;
  switch (kind) {
  case ErrorKind::option: throw OptionError(message, kernel);
  case ErrorKind::parse: throw ParseError(message, line, column, kernel);
  case ErrorKind::link: throw LinkError(message, kernel);
  case ErrorKind::spill:
    throw SpillError(message, {{.name = kernel,
                                .vgprs = estimate[0],
                                .vgpr_spills = estimate[1],
                                .scratch_bytes = estimate[2]}});
  case ErrorKind::limit: throw LimitError(message, kernel);
  case ErrorKind::worker: throw WorkerError(fault, message, reproducer, kernel);
  case ErrorKind::cancelled: throw CancelledError(message, kernel);
  case ErrorKind::io: throw IoError(message, kernel);
  case ErrorKind::device: throw DeviceError(message, kernel);
  default: throw CompileError(message, kernel);
  }
}

std::exception_ptr to_exception(const Failure& failure, std::string_view input_name) {
  Failure named = failure;
  if (failure.line != 0) {
    named.message = formatted("{}:{}:{}: {}", input_name.empty() ? "<input>" : input_name,
                              failure.line, failure.column, failure.message);
  } else if (!input_name.empty()) {
    named.message = formatted("{}: {}", input_name, failure.message);
  }
  try {
    rethrow(named);
  } catch (const Error&) {
    return std::current_exception();
  }
}

}  // namespace wavejit
