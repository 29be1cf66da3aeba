#include "support/text.h"
#include "tools/commands.h"
#include "tools/console.h"
#include "tools/files.h"
#include "tools/restart.h"
#include "tools/signals.h"

#include <algorithm>
#include <map>
#include <set>

namespace wavejit::cli {
namespace {

namespace fs = std::filesystem;

/// One input, on its way to one output file.
struct Item {
  std::string input;
  fs::path output;
  std::vector<CodeObject> results;  // one for each target
  bool failed = false;
};

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool writes_to_folder(const CompileCommand& command) {
  const std::string& output = command.flags.output;
  return command.inputs.size() > 1 || output.ends_with('/') || (output != "-" && is_folder(output));
}

/// In a folder, `a/k.ll` and `b/k.bc` become `k.hsaco` and `k-2.hsaco`.
std::vector<Item> plan(const CompileCommand& command) {
  const fs::path output = command.flags.output;
  if (!writes_to_folder(command)) return {{.input = command.inputs.front(), .output = output}};
  if (output == "-") throw UsageError("with several inputs, -o names a folder");
  if (identity_of(output) && !is_folder(output))
    throw IoError("'" + output.string() + "' is a file, but several inputs need a folder");

  const char* extension = command.archs.size() > 1 ? ".hipfb" : ".hsaco";
  if (const Emit emit = command.flags.options.emit; emit != Emit::hsaco)
    extension = emit == Emit::gcn ? ".s" : ".opt.ll";
  std::vector<Item> items;
  std::set<std::string> taken;
  std::map<std::string, unsigned> repeats;
  for (const std::string& input : command.inputs) {
    const std::string stem = input == "-" ? "stdin" : fs::path(input).stem().string();
    std::string name = stem;
    while (!taken.insert(name).second) name = stem + "-" + std::to_string(++repeats[stem] + 1);
    items.push_back({.input = input, .output = output / (name + extension)});
  }
  return items;
}

/// The inputs and the libraries.
std::vector<std::string> paths_to_read(const CompileCommand& command) {
  std::vector<std::string> paths = command.inputs;
  for (const auto* sources : {&command.flags.options.link, &command.flags.options.merge})
    for (const Library& source : *sources) paths.push_back(source.name);
  return paths;
}

/// See tools/restart.h.
bool compiles_in_process(const CompileCommand& command) {
  const CompilerOptions& options = command.flags.compiler;
  const auto can_be_read_again = [](const std::string& path) {
    std::error_code ignored;
    return path != "-" && fs::is_regular_file(path, ignored);
  };
  return !options.isolate.has_value() && !options.timeout && !options.memory_limit &&
         command.inputs.size() == 1 &&
         std::ranges::all_of(paths_to_read(command), can_be_read_again);
}

/// The error of a read or a compile names its input already.
void report_failure(Item& item, const Error& error) {
  print_error(error.what());
  item.failed = true;
}

/// One request for each target of each input that can be read.
std::vector<CompileRequest> read_requests(const CompileCommand& command, std::vector<Item>& items) {
  CompileOptions options = compile_options(command.flags);
  std::vector<CompileRequest> requests;
  for (Item& item : items) {
    try {
      std::string ir = read_input(item.input);
      options.name = input_name(item.input);
      for (const std::string& arch : command.archs) {
        options.arch = arch;
        requests.push_back({.options = options});
        if (&arch != &command.archs.back()) requests.back().ir = ir;
      }
      requests.back().ir = std::move(ir);
    } catch (const Error& error) {
      report_failure(item, error);
    }
  }
  return requests;
}

void collect(Item& item, std::span<const CompileFuture> targets) {
  std::set<std::string> messages;  // a syntax error is the same for every target
  for (const CompileFuture& target : targets) {
    watch(target);
    try {
      CodeObject code = target.get();
      if (std::ranges::count(item.results, code.arch(), &CodeObject::arch) == 0)
        item.results.push_back(std::move(code));
    } catch (const Error& error) {
      if (messages.insert(error.what()).second) report_failure(item, error);
    }
  }
}

void compile_all(const Compiler& compiler, const CompileCommand& command,
                 std::vector<Item>& items) {
  const auto futures = compiler.compile_many(read_requests(command, items));
  if (futures.size() > 1) {
    start_progress(futures.size());
    for (const CompileFuture& future : futures) future.on_ready(advance_progress);
  }
  std::span<const CompileFuture> rest = futures;
  for (Item& item : items) {
    if (item.failed) continue;
    collect(item, rest.first(command.archs.size()));
    rest = rest.subspan(command.archs.size());
  }
  end_progress();
}

}  // namespace

CompileOptions compile_options(const CompileFlags& flags) {
  CompileOptions options = flags.options;
  for (auto* sources : {&options.link, &options.merge})
    for (Library& source : *sources)
      source = {.name = input_name(source.name), .ir = read_input(source.name)};
  return options;
}

std::string_view emitted(const CodeObject& code) {
  const CompileReport* report = code.report();
  return report != nullptr && !report->listing.empty() ? report->listing : code.bytes();
}

Compiler make_compiler(const CompileFlags& flags) {
  if (flags.compiler.isolate == false)
    set_crash_advice(" while compiling. With --isolate, a crash leaves a reproducer.");
  CompilerOptions options = flags.compiler;
  if (options.device_libs)
    for (const fs::path& library : expand_path(*options.device_libs / "*.bc"))
      protect_input(library);
  options.log = console_log();
  return Compiler(options);
}

std::string describe(const CodeObject& code, const CompileFlags& flags, const std::string& input,
                     const std::string& output) {
  if (flags.remarks && code.report() != nullptr)
    for (const std::string& remark : code.report()->remarks) print_message("remark", remark);
  if (flags.json) {
    const auto saved = output.empty() ? std::nullopt : std::optional(output);
    return code.to_json({{"input", input}, {"output", saved}}) + "\n";
  }
  if (!flags.report) return "";
  std::string title = input_name(input) + " for " + code.arch();
  if (const CompileReport* report = code.report()) {
    title += formatted(": {} of {} kernels compiled in {:.1f} ms, cache: {}",
                       report->compiled_kernels.size(), code.kernels().size(),
                       report->timings_ms.at("total"), to_string(report->cache));
  }
  return title + "\n" + code.to_table(use_colour());
}

int execute(const CompileCommand& command) {
  std::vector<Item> items = plan(command);
  for (const std::string& path : paths_to_read(command)) protect_input(path);
  CompileFlags flags = command.flags;
  if (compiles_in_process(command)) {
    flags.compiler.isolate = false;
    allow_restart(command.words);
  }
  const Compiler compiler = make_compiler(flags);
  for (const Item& item : items) refuse_to_overwrite_input(item.output);
  compile_all(compiler, command, items);
  forbid_restart();

  const auto failures = std::ranges::count(items, true, &Item::failed);
  if (std::cmp_equal(failures, items.size())) return 1;
  // A failed command leaves earlier results alone, so that old and new never mix.
  const fs::path output = command.flags.output;
  const bool save = failures == 0 || !is_folder(output) || fs::is_empty(output);
  if (writes_to_folder(command)) make_folder(output);

  Outputs outputs;
  std::string text;
  for (const Item& item : items) {
    if (item.failed) continue;
    if (save && command.archs.size() > 1)
      outputs.add(item.output, Bundle(item.results).to_bytes());
    else if (save)
      outputs.add(item.output, emitted(item.results.front()));
    for (const CodeObject& code : item.results)
      text += describe(code, command.flags, item.input, save ? item.output.string() : "");
  }
  print(text);
  outputs.commit();
  if (failures == 0) return 0;
  print_error(std::to_string(failures) + " of " + std::to_string(items.size()) +
              " inputs failed; " +
              (save ? "the others are in '" + output.string() + "'"
                    : "'" + output.string() + "' is left as it was"));
  return 1;
}

}  // namespace wavejit::cli
