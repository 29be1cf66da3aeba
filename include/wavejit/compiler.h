#pragma once

#include <wavejit/code_object.h>
#include <wavejit/export.h>
#include <wavejit/options.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

namespace detail {
class Service;
class Ticket;
}  // namespace detail

/// A compile that may still be running. Copies refer to the same compile. Thread-safe.
class WAVEJIT_API CompileFuture {
public:
  /// For wavejit's own use.
  explicit CompileFuture(std::shared_ptr<detail::Ticket> ticket);

  /// Waits, then returns the result or throws the compile's `Error`. May be called again.
  CodeObject get() const;  // NOLINT(modernize-use-nodiscard): also called just to wait
  [[nodiscard]] bool ready() const;
  /// Returns whether the result is ready.
  [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout) const;

  /// Makes `get` throw `CancelledError` from now on, and returns true, unless the result is ready.
  /// Work that no other caller waits for stops between two of LLVM's passes.
  bool cancel();

  /// Calls `callback` once when the result is ready: at once, or on one of the compiler's threads.
  /// It must not wait for another compile, and what it throws is dropped.
  void on_ready(std::function<void()> callback) const;

private:
  std::shared_ptr<detail::Ticket> ticket_;
};

/// One item of a batch.
struct CompileRequest {
  std::string ir;
  CompileOptions options;
};

/// While it lives, each call on this thread that waits for a compile asks `should_stop` every few
/// milliseconds. Once that is true, the call throws `CancelledError`, and work that no other caller
/// waits for stops. `should_stop` runs on this thread, and must not throw.
class WAVEJIT_API StopScope {
public:
  explicit StopScope(std::function<bool()> should_stop);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

private:
  std::function<bool()> should_stop_;
  std::function<bool()>* outer_;
};

/// Turns LLVM IR into code objects for any AMD GPU, with no device at all.
/// Thread-safe. Copies share threads and caches. Destroying the last copy waits for its compiles.
class WAVEJIT_API Compiler {
public:
  /// Reads the environment, once. Throws `OptionError` for an unusable value.
  explicit Compiler(const CompilerOptions& options = {});

  /// `ir` is LLVM text or bitcode, GCN or a relocatable object, bare or in an archive or in what
  /// `-fgpu-rdc` writes. Callers who ask for the same thing at once share one compile.
  // NOLINTNEXTLINE(modernize-use-nodiscard): also called just to warm the cache
  CodeObject compile(std::string_view ir, const CompileOptions& options) const;

  /// Returns at once; every failure comes through the future.
  [[nodiscard]] CompileFuture compile_async(std::string ir, CompileOptions options) const;

  /// The same, but it looks in the cache at once and goes ahead of every batch, as `compile` does.
  [[nodiscard]] CompileFuture compile_urgently(std::string_view ir,
                                               const CompileOptions& options) const;

  /// Starts a batch, longest work first, and returns a future for each item in the order given.
  [[nodiscard]] std::vector<CompileFuture> compile_many(std::vector<CompileRequest> batch) const;

  /// The module's kernels, in order, without compiling any.
  [[nodiscard]] std::vector<std::string> kernel_names(std::string_view ir,
                                                      const CompileOptions& options) const;

private:
  friend class detail::Service;
  std::shared_ptr<detail::Service> service_;
};

/// Judges anyone's code as a compile judges its own. Returns a warning for each kernel that uses
/// the stack, or throws one `SpillError` for them all. `SpillPolicy::retry` only warns here.
WAVEJIT_API std::vector<std::string> apply_spill_policy(SpillPolicy policy, const CodeObject& code);

/// Such as `0.2.0`.
WAVEJIT_API std::string_view version();
/// The version of the LLVM inside the library.
WAVEJIT_API std::string_view llvm_version();

/// The text of a newer LLVM as LLVM 22 spells it, for other tools; a compile does this by itself.
WAVEJIT_API std::string respell(std::string_view ir);

}  // namespace wavejit
