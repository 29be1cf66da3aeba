#pragma once

#include <wavejit/log.h>
#include <wavejit/tuning.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wavejit {

/// What to do about a kernel that uses scratch memory or a dynamic stack.
enum class SpillPolicy {
  allow,
  warn,          ///< Log it, and list it in the report's warnings.
  reject,        ///< Throw a `SpillError`.
  retry,         ///< Try changes that keep the kernel's meaning, keep the best, then warn.
  reject_early,  ///< `reject`, which may stop on an estimate before the code is made.
};

/// Which multiplies and adds may fuse into one instruction, which rounds once.
enum class FpContract {
  off,   ///< None. Only an explicit `llvm.fma` is fused.
  on,    ///< Those that the frontend has marked.
  fast,  ///< All.
};

/// What a compile gives beside the code object, in `CompileReport::listing`.
enum class Emit {
  hsaco,  ///< Nothing.
  gcn,    ///< Assembly, which a compile takes as an input again.
  opt,    ///< The IR that the code generator gets.
};

/// A further input: LLVM text or bitcode, an archive of it, or what `-fgpu-rdc` writes.
struct Library {
  std::string name;  ///< For messages.
  std::string ir;
};

/// What to make of one module.
struct CompileOptions {
  /// A target id, such as `gfx942` or `gfx90a:xnack-`. Empty: the GPU that the IR names.
  std::string arch{};
  /// What messages, dumps and traces call the input. It never changes the output.
  std::string name{};
  unsigned opt_level = 3;
  /// The count hinted to innermost loops: 0 is off, 16 the most. A count given here or in
  /// `WAVEJIT_INTERLEAVE` is obeyed. Unset: 8, or less for a kernel that 8 would hurt.
  std::optional<unsigned> interleave{};
  /// Skips the IR passes, for a frontend that has run its own.
  bool preoptimized = false;
  /// Cuts the module into units that are compiled in parallel and cached one by one.
  bool split = true;
  /// Replaces the processor and features of IR that was made for another GPU.
  bool retarget = false;
  /// 4, 5 or 6. Unset: the module's own flag, else 5 (6 for a generic target).
  std::optional<unsigned> code_object_version{};
  /// 32 or 64. Unset: what each kernel asks for, else the GPU's default.
  std::optional<unsigned> wave_size{};
  /// These supply the definitions that the module lacks, and bring their kernels along.
  std::vector<Library> link{};
  SpillPolicy spills = SpillPolicy::warn;
  /// Compiles only these kernels or globals, and those that share mutable globals with them.
  /// Empty: the whole module.
  std::vector<std::string> only{};
  /// By kernel name. Those under `*` are for every kernel, and a kernel's own override them.
  std::map<std::string, KernelOptions> kernel_options{};
  /// Target features for every function, such as `+cumode,-real-true16`.
  std::string features{};
  /// Unset: what the IR says.
  std::optional<FpContract> fp_contract{};
  /// Runs the SLP vectoriser.
  bool slp = true;
  /// LLVM's own options, each as `NAME=VALUE`. Code is then generated in worker processes, since
  /// LLVM keeps its options for a whole process.
  std::vector<std::string> llvm_option{};
  /// Any but `hsaco` compiles the module as one unit.
  Emit emit = Emit::hsaco;
  /// Throws a `CompileError` in place of generating code that no cache holds.
  bool cache_only = false;
  /// Modules that join this one, whole.
  std::vector<Library> merge{};
};

/// How a `Compiler` works. An unset field takes its environment variable, then its default.
struct CompilerOptions {
  /// `WAVEJIT_JOBS`. Default: the cores that the CPU affinity and cgroup quota allow.
  std::optional<unsigned> jobs{};

  /// False turns every tier of the cache off.
  bool cache = true;
  /// `WAVEJIT_CACHE_DIR`. Default: `wavejit` under `XDG_CACHE_HOME`. Empty: no disk tier.
  std::optional<std::filesystem::path> cache_dir{};
  /// `WAVEJIT_CACHE_MAX_SIZE`, in bytes. Default: 2 GiB.
  std::optional<std::uint64_t> cache_max_size{};
  std::uint64_t memory_cache_max_size = std::uint64_t{256} << 20U;
  /// `WAVEJIT_REMOTE_CACHE`: `redis://host:port`.
  std::optional<std::string> remote_cache{};
  /// `WAVEJIT_REMOTE_SECRET`: signs and checks the remote entries.
  std::optional<std::string> remote_secret{};

  /// `WAVEJIT_DEVICE_LIBS`: the folder of `ocml.bc` and `ockl.bc`. Default: the usual places.
  std::optional<std::filesystem::path> device_libs{};

  /// Compiles in worker processes, which lets the host outlive a crash or hang in LLVM. Unset: it
  /// does, unless no worker can be started. True makes that an `IoError`.
  std::optional<bool> isolate{};
  /// The longest that a worker may spend on one step of a compile. Setting it implies `isolate`.
  /// Default: 10 minutes.
  std::optional<std::chrono::milliseconds> timeout{};
  /// The most memory that one worker may hold, in bytes. Setting it implies `isolate`.
  /// Default: 8 GiB.
  std::optional<std::uint64_t> memory_limit{};

  /// `WAVEJIT_DUMP`: a comma list of `input`, `opt`, `gcn`, `hsaco`, `split`, `remarks`, or `all`.
  /// Adding `hash-names` hashes the names in the `split` dump.
  std::optional<std::string> dump{};
  /// `WAVEJIT_DUMP_DIR`. Default: `wavejit-dumps` in the working folder.
  std::optional<std::filesystem::path> dump_dir{};
  /// `WAVEJIT_OVERRIDE_DIR`: a folder of edited dumps to use in place of what would be compiled.
  std::optional<std::filesystem::path> override_dir{};
  /// `WAVEJIT_TRACE`: a file for a trace that Perfetto opens.
  std::optional<std::filesystem::path> trace{};

  LogOptions log{};
};

}  // namespace wavejit
