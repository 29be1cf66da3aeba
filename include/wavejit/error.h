#pragma once

#include <wavejit/export.h>
#include <wavejit/kernel_info.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wavejit {

enum class ErrorKind {
  option,     ///< An option or environment variable has an unusable value.
  parse,      ///< The input is not valid LLVM IR, or not a valid code object.
  compile,    ///< Valid IR that cannot become code for this GPU.
  link,       ///< A symbol is undefined or defined twice.
  spill,      ///< The spill policy rejected a kernel.
  limit,      ///< The input is past one of the stated limits.
  worker,     ///< An isolated compile crashed, timed out or ran out of memory.
  cancelled,  ///< The caller cancelled the compile.
  io,         ///< A file could not be read or written.
  device,     ///< A device is missing, or its runtime failed.
  launch,     ///< A launch does not fit the kernel.
  kernel,     ///< A kernel trapped, or an emulated device found a bug in it.
};

/// Why an emulated device stopped a kernel.
enum class FindingKind {
  none,  ///< A GPU reported the fault.
  out_of_bounds,
  read_only,
  bad_free,
  stack_overflow,
  wild_call,
  trap,
  unreachable,
  lds_race,
  global_race,
  uninitialised_lds,
  divergent_barrier,
  deadlock,
  partial_wave,  ///< An instruction that needs a whole wave ran with fewer lanes.
  unsupported,   ///< The device cannot do what the kernel asked for.
  time_limit,
  missing_wait,  ///< A load's result was used before the load was waited for.
  hazard,        ///< A sequence of instructions that the hardware gets wrong.
  mismatch,      ///< The IR and the machine code gave different results.
};

/// The enumerator's name.
WAVEJIT_API std::string_view to_string(FindingKind kind);

/// The base of everything that wavejit throws. `what()` gives kernel, cause and remedy.
class WAVEJIT_API Error : public std::runtime_error {
public:
  Error(ErrorKind kind, const std::string& message, std::string kernel = {})
      : std::runtime_error(message), kind_(kind),
        kernel_(std::make_shared<const std::string>(std::move(kernel))) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }
  /// The kernel at fault, or empty if the fault lies with no one kernel.
  [[nodiscard]] const std::string& kernel() const noexcept { return *kernel_; }

private:
  ErrorKind kind_;
  std::shared_ptr<const std::string> kernel_;  // shared, so that copying cannot throw
};

/// An error that has no fields beyond those of `Error`.
template <ErrorKind Kind>
class WAVEJIT_API ErrorOfKind : public Error {
public:
  explicit ErrorOfKind(const std::string& message, std::string kernel = {})
      : Error(Kind, message, std::move(kernel)) {}
};

using OptionError = ErrorOfKind<ErrorKind::option>;
using CompileError = ErrorOfKind<ErrorKind::compile>;
using LinkError = ErrorOfKind<ErrorKind::link>;
using LimitError = ErrorOfKind<ErrorKind::limit>;
using CancelledError = ErrorOfKind<ErrorKind::cancelled>;
using IoError = ErrorOfKind<ErrorKind::io>;
using DeviceError = ErrorOfKind<ErrorKind::device>;
using LaunchError = ErrorOfKind<ErrorKind::launch>;

class WAVEJIT_API KernelError : public Error {
public:
  using Index = std::array<std::uint32_t, 3>;

  /// What was found, and as much as is known of where.
  struct Details {
    FindingKind finding = FindingKind::none;
    std::optional<Index> workgroup{};
    std::optional<Index> work_item{};  ///< Within its workgroup.
    std::string source{};  ///< Such as `scan.hip:12:5`. Empty with no debug information.
  };

  KernelError(const std::string& message, std::string kernel, Details details)
      : Error(ErrorKind::kernel, message, std::move(kernel)),
        details_(std::make_shared<const Details>(std::move(details))) {}
  explicit KernelError(const std::string& message, std::string kernel = {})
      : KernelError(message, std::move(kernel), Details{}) {}

  [[nodiscard]] FindingKind finding() const noexcept { return details_->finding; }
  [[nodiscard]] std::optional<Index> workgroup() const noexcept { return details_->workgroup; }
  [[nodiscard]] std::optional<Index> work_item() const noexcept { return details_->work_item; }
  [[nodiscard]] const std::string& source() const noexcept { return details_->source; }

private:
  std::shared_ptr<const Details> details_;
};

class WAVEJIT_API ParseError : public Error {
public:
  explicit ParseError(const std::string& message, unsigned line = 0, unsigned column = 0,
                      std::string kernel = {})
      : Error(ErrorKind::parse, message, std::move(kernel)), line_(line), column_(column) {}

  /// Counted from 1; 0 where the fault has no one place.
  [[nodiscard]] unsigned line() const noexcept { return line_; }
  [[nodiscard]] unsigned column() const noexcept { return column_; }

private:
  unsigned line_;
  unsigned column_;
};

class WAVEJIT_API SpillError : public Error {
public:
  SpillError(const std::string& message, std::vector<KernelInfo> kernels)
      : Error(ErrorKind::spill, message, kernels.empty() ? "" : kernels.front().name),
        kernels_(std::make_shared<const std::vector<KernelInfo>>(std::move(kernels))) {}

  /// Every kernel at fault, and no other.
  [[nodiscard]] const std::vector<KernelInfo>& kernels() const noexcept { return *kernels_; }

private:
  std::shared_ptr<const std::vector<KernelInfo>> kernels_;
};

/// Why a worker gave no result.
enum class WorkerFault {
  crash,    ///< It crashed, or something killed it.
  timeout,  ///< It went past `CompilerOptions::timeout`.
  memory,   ///< It went past `CompilerOptions::memory_limit`.
};

WAVEJIT_API std::string_view to_string(WorkerFault fault);

class WAVEJIT_API WorkerError : public Error {
public:
  WorkerError(WorkerFault fault, const std::string& message, std::filesystem::path reproducer = {},
              std::string kernel = {})
      : Error(ErrorKind::worker, message, std::move(kernel)), fault_(fault),
        reproducer_(std::make_shared<const std::filesystem::path>(std::move(reproducer))) {}

  [[nodiscard]] WorkerFault fault() const noexcept { return fault_; }
  /// A folder with the input and a command that repeats the failure; empty if none was saved.
  [[nodiscard]] const std::filesystem::path& reproducer() const noexcept { return *reproducer_; }

private:
  WorkerFault fault_;
  std::shared_ptr<const std::filesystem::path> reproducer_;
};

}  // namespace wavejit
