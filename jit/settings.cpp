#include "jit/settings.h"

#include "jit/device_libraries.h"
#include "jit/trace.h"
#include "support/cores.h"
#include "support/setting.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringExtras.h>

namespace wavejit {

static_assert(has_a_row_for_each_field<CompilerOptions>);

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A path from an option or else from its variable, and the name to blame it on.
struct ChosenPath {
  fs::path path;
  std::string_view source;
};

ChosenPath choose_path(const CompilerOptions& options,
                       std::optional<fs::path> CompilerOptions::* field) {
  const auto [path, source] = setting(options, field);
  std::error_code error;
  return {path && !path->empty() ? fs::absolute(*path, error) : fs::path(), source};
}

/// Whether the folder exists, or nothing is in the way of making it.
bool can_be_folder(fs::path path) {
  std::error_code error;
  while (!fs::exists(path, error) && path.has_relative_path()) path = path.parent_path();
  return fs::is_directory(path, error);
}

DumpSettings dump_settings(const CompilerOptions& options) {
  const auto [given, source] = setting(options, &CompilerOptions::dump);
  const std::string list = given.value_or("");
  DumpSettings dumps;
  const std::array<std::pair<llvm::StringRef, bool*>, 6> kinds{{{"input", &dumps.input},
                                                                {"opt", &dumps.opt},
                                                                {"gcn", &dumps.gcn},
                                                                {"hsaco", &dumps.hsaco},
                                                                {"split", &dumps.split},
                                                                {"remarks", &dumps.remarks}}};
  for (const llvm::StringRef entry : llvm::split(list, ',')) {
    const std::string word = entry.trim().lower();
    bool known = word.empty() || word == "hash-names";
    dumps.hash_names = dumps.hash_names || word == "hash-names";
    for (const auto& [name, wanted] : kinds)
      if (word == name || word == "all") known = *wanted = true;
    if (!known) {
      reject_variable(source, list,
                      "a comma list of input, opt, gcn, hsaco, split, remarks, all and hash-names");
    }
  }
  if (list.empty()) return dumps;
  const ChosenPath folder = choose_path(options, &CompilerOptions::dump_dir);
  std::error_code error;
  dumps.folder = folder.path.empty() ? fs::absolute("wavejit-dumps", error) : folder.path;
  if (!can_be_folder(dumps.folder))
    reject_variable(folder.source, dumps.folder.string(), "a folder");
  return dumps;
}

IsolationSettings isolation_settings(const CompilerOptions& options, const DumpSettings& dumps) {
  const bool has_limit = options.timeout || options.memory_limit;
  if (has_limit && options.isolate == false)
    throw OptionError("timeout and memory_limit need worker processes, but isolate is off");
  IsolationSettings isolation{.enabled = options.isolate.value_or(true),
                              .required = options.isolate.value_or(has_limit),
                              .timeout = options.timeout.value_or(10min),
                              .memory_limit =
                                  options.memory_limit.value_or(std::uint64_t{8} << 30U),
                              .reproducer_folder = dumps.folder};
  if (isolation.timeout <= 0ms) throw OptionError("timeout must be above zero");
  if (isolation.memory_limit == 0) throw OptionError("memory_limit must be above zero");
  constexpr std::chrono::milliseconds longest = 24h * 365;  // more would overflow as nanoseconds
  isolation.timeout = std::min(isolation.timeout, longest);
  if (isolation.reproducer_folder.empty())
    isolation.reproducer_folder = choose_path(options, &CompilerOptions::dump_dir).path;
  if (isolation.reproducer_folder.empty())
    isolation.reproducer_folder = environment_variable("TMPDIR").value_or("/tmp");
  return isolation;
}

}  // namespace

Settings resolve_settings(const CompilerOptions& options) {
  Settings settings{.cache = options.cache, .memory_cache_max_size = options.memory_cache_max_size};
  check_ranges(options);
  const auto jobs = setting(options, &CompilerOptions::jobs).value;
  settings.jobs = jobs ? *jobs : usable_cores();
  settings.interleave = setting(CompileOptions(), &CompileOptions::interleave).value;
  settings.stock_llvm = variable_value<bool>({.variable = "WAVEJIT_STOCK_LLVM"}).value_or(false);

  std::error_code error;
  const ChosenPath libraries = choose_path(options, &CompilerOptions::device_libs);
  if (!libraries.path.empty() && !fs::is_directory(libraries.path, error))
    reject_variable(libraries.source, libraries.path.string(), "the folder of ocml.bc and ockl.bc");
  settings.names_device_libraries = !libraries.path.empty();
  settings.device_library_folders =
      libraries.path.empty() ? usual_device_library_folders() : std::vector{libraries.path};

  settings.dumps = dump_settings(options);
  settings.isolation = isolation_settings(options, settings.dumps);

  const ChosenPath edits = choose_path(options, &CompilerOptions::override_dir);
  if (!edits.path.empty() && !fs::is_directory(edits.path, error))
    reject_variable(edits.source, edits.path.string(), "a folder that exists");
  settings.override_dir = edits.path;

  const ChosenPath trace = choose_path(options, &CompilerOptions::trace);
  if (!trace.path.empty() &&
      (fs::is_directory(trace.path, error) || !can_be_folder(trace.path.parent_path())))
    reject_variable(trace.source, trace.path.string(), "a file that can be written");
  if (!trace.path.empty() && !can_take_trace(trace.path))
    reject_variable(trace.source, trace.path.string(), "a new file, or one that holds a trace");
  settings.trace = trace.path;
  return settings;
}

}  // namespace wavejit
