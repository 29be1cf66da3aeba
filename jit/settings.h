#pragma once

#include <wavejit/options.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <vector>

namespace wavejit {

struct DumpSettings {
  bool input = false;
  bool opt = false;
  bool gcn = false;
  bool hsaco = false;
  bool split = false;
  bool remarks = false;
  bool hash_names = false;
  std::filesystem::path folder;

  [[nodiscard]] bool wants_listings() const { return opt || gcn || remarks; }
};

struct IsolationSettings {
  bool enabled = true;
  bool required = false;  ///< The caller asked for workers, so nothing may run without one.
  std::chrono::milliseconds timeout{};
  std::uint64_t memory_limit = 0;
  std::filesystem::path reproducer_folder;
};

/// `CompilerOptions` with the environment and the defaults filled in. Paths are absolute, so that
/// they outlast a change of the working folder. The cache reads its own options.
struct Settings {
  unsigned jobs = 1;
  std::optional<unsigned> interleave;
  bool stock_llvm = false;
  bool cache = true;
  std::uint64_t memory_cache_max_size = 0;
  std::vector<std::filesystem::path> device_library_folders;  ///< In the order to try them.
  bool names_device_libraries = false;                        ///< The caller chose the one folder.
  IsolationSettings isolation;
  DumpSettings dumps;
  std::filesystem::path override_dir;  ///< Empty for none, as is the next.
  std::filesystem::path trace;
};

/// Throws an `OptionError` that names the option or variable at fault.
Settings resolve_settings(const CompilerOptions& options);

}  // namespace wavejit
