#pragma once

#include <wavejit/export.h>
#include <wavejit/kernel_info.h>

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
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
  kernel,     ///< A kernel trapped, or the checking mode found a bug in it.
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
};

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
using KernelError = ErrorOfKind<ErrorKind::kernel>;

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

class WAVEJIT_API WorkerError : public Error {
public:
  explicit WorkerError(const std::string& message, std::filesystem::path reproducer = {},
                       std::string kernel = {})
      : Error(ErrorKind::worker, message, std::move(kernel)),
        reproducer_(std::make_shared<const std::filesystem::path>(std::move(reproducer))) {}

  /// A folder with the input and a command that repeats the failure; empty if none was saved.
  [[nodiscard]] const std::filesystem::path& reproducer() const noexcept { return *reproducer_; }

private:
  std::shared_ptr<const std::filesystem::path> reproducer_;
};

}  // namespace wavejit
