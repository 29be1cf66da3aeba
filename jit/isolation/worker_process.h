#pragma once

#include "jit/settings.h"
#include "support/files.h"
#include "support/stopwatch.h"

#include <sys/types.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace wavejit::isolation {

/// The worker is of no use, and the request is not to blame. `what()` follows "the worker".
class WorkerLost : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// One spawned worker, used by one thread at a time. Destroying it ends and reaps the process.
class WorkerProcess {
public:
  /// Throws `IoError`.
  explicit WorkerProcess(const IsolationSettings& settings);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// Returns the reply, or throws `WorkerError` or `WorkerLost`. After any exception the worker can
  /// only be destroyed.
  std::string exchange(std::string_view request);
  /// Asks an idle worker to exit, and does not wait.
  void dismiss();

  [[nodiscard]] pid_t id() const { return id_; }
  [[nodiscard]] bool has_started() const { return greeted_; }
  [[nodiscard]] std::uint64_t resident_bytes() const;

  bool has_libraries = false;
  std::vector<std::string> llvm_options;
  Clock::time_point idle_since;

private:
  /// False once the host has closed it. Its number may then be that of one of the host's files.
  [[nodiscard]] bool has_socket() const;
  void check_socket() const;
  void check_limits(Clock::duration spent) const;
  [[noreturn]] void report_end(bool had_request);
  std::optional<int> stop();

  const IsolationSettings& settings_;
  pid_t id_ = -1;
  Descriptor socket_;
  std::optional<FileIdentity> socket_identity_;
  bool greeted_ = false;
  bool has_answered_ = false;
  bool dismissed_ = false;
  bool stopped_ = false;
};

}  // namespace wavejit::isolation
