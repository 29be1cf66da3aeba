#include "jit/isolation/reproducer.h"

#include "llvm_host/bitcode.h"
#include "support/build_id.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/option_text.h"
#include "support/text.h"

#include <wavejit/compiler.h>

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace wavejit {
namespace {

namespace fs = std::filesystem;

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

using Words = std::vector<std::string>;

template <class Value>
Words words_for(const OptionRow& row, const Value& value) {
  return {to_text(row, value)};
}

Words words_for(const OptionRow& /*row*/, const Words& values) { return values; }

Words words_for(const OptionRow& /*row*/, const KernelOptionsByName& kernels) {
  Words words;
  for (const auto& [kernel, options] : kernels)
    for (const std::string& setting : as_text(options))
      words.push_back(formatted("{}:{}", kernel, setting));
  return words;
}

/// A flag for each option that is not at its default. Libraries are saved as files instead.
std::string flags_for(const CompileOptions& options) {
  const CompileOptions defaults;
  std::string flags;
  for_each_option(options, [&]<class Value>(const auto& row, const Value& value) {
    if constexpr (!std::is_same_v<Value, std::vector<Library>>) {
      const std::string flag = flag_of(row);
      if (flag.empty() || value == defaults.*row.field) return;
      if constexpr (std::is_same_v<Value, bool>) {
        flags += " " + flag;
      } else {
        for (const std::string& word : words_for(row, value))
          flags += formatted(" {} {}", flag, shell_word(word));
      }
    }
  });
  return flags;
}

std::string flags_for(const Settings& settings) {
  const IsolationSettings& limits = settings.isolation;
  std::string flags =
      formatted(" --no-cache --isolate --timeout {:g} --memory-limit {}",
                std::chrono::duration<double>(limits.timeout).count(), limits.memory_limit);
  if (settings.names_device_libraries)
    flags += " --device-libs " + shell_word(settings.device_library_folders.front().string());
  return flags;
}

/// With no plan to tell, the caller's default serves only for text that names no GPU.
std::string arch_before_planning(std::string_view input, const PlanOptions& options) {
  if (!options.arch.empty() || is_bitcode(input) || input.find("\"target-cpu\"") != input.npos)
    return options.arch;
  return options.default_arch;
}

using Files = std::map<std::string, std::string_view>;

std::string add_ir(Files& files, std::string_view stem, std::string_view bytes) {
  return files.emplace(formatted("{}.{}", stem, is_bitcode(bytes) ? "bc" : "ll"), bytes)
      .first->first;
}

/// Anyone can take a name in a shared folder such as /tmp.
bool is_our_folder(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/// The folder appears whole. Returns another name if a stranger holds this one.
fs::path write_folder(const fs::path& folder, const Files& files) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  std::string draft = folder.string() + "-XXXXXX";
  if (mkdtemp(draft.data()) == nullptr)
    throw IoError(formatted("cannot make {}: {}", in_quotes(draft), system_message(errno)));
  try {
    for (const auto& [name, bytes] : files) write_file(fs::path(draft) / name, bytes);
  } catch (const IoError&) {
    fs::remove_all(draft, ignored);
    throw;
  }
  fs::permissions(fs::path(draft) / "reproduce.sh", fs::perms::owner_exec, fs::perm_options::add,
                  ignored);
  if (rename(draft.c_str(), folder.c_str()) == 0) return folder;
  if (!is_our_folder(folder)) return draft;
  fs::remove_all(draft, ignored);  // another process met the same failure
  return folder;
}

}  // namespace

fs::path Reproducers::save(const Failure& failure, std::string_view input, const Request& request,
                           const std::string& arch) {
  Files files;
  std::string command = "wavejit compile " + add_ir(files, "input", input);
  for (std::size_t i = 0; i < request.plan.link.size(); ++i)
    command += " --link " + add_ir(files, formatted("library-{}", i), request.plan.link[i].ir);
  for (std::size_t i = 0; i < request.plan.merge.size(); ++i)
    command += " --merge " + add_ir(files, formatted("module-{}", i), request.plan.merge[i].ir);
  if (!arch.empty()) command += " --arch " + shell_word(arch);
  const std::string script =
      formatted("#!/bin/sh\ncd \"$(dirname \"$0\")\" || exit\n{}exec {}{}{} -o output.hsaco\n",
                request.stock_llvm ? "export WAVEJIT_STOCK_LLVM=1\n" : "", command,
                flags_for(settings_), flags_for(request.options));
  const std::string error =
      formatted("wavejit {}, LLVM {}\n{}\n", version(), llvm_version(), failure.message);
  files.emplace("reproduce.sh", script);
  const Key key = hash_parts({build_id(), wire::encode(geteuid()), wire::encode(files)});
  files.emplace("error.txt", error);

  fs::path folder =
      settings_.isolation.reproducer_folder / ("wavejit-reproducer-" + key.hex().substr(0, 12));
  const std::scoped_lock lock(mutex_);
  if (is_our_folder(folder) && fs::exists(folder / "reproduce.sh")) return folder;
  constexpr unsigned most_saved = 100;  // an autotuner must not fill the disk
  if (saved_ == most_saved) throw LimitError(formatted("this compiler has saved {}", most_saved));
  ++saved_;
  return write_folder(folder, files);
}

void Reproducers::attach(Failure& failure, std::string_view input, const Request& request,
                         const std::string& arch) {
  try {
    failure.reproducer = save(failure, input, request,
                              arch.empty() ? arch_before_planning(input, request.plan) : arch);
    failure.message += " A reproducer is in " + failure.reproducer;
  } catch (const std::exception& error) {
    failure.message += formatted(" No reproducer was saved: {}", error.what());
  }
}

}  // namespace wavejit
