#include "support/device_option_table.h"
#include "support/option_table.h"
#include "support/option_text.h"
#include "tools/commands.h"
#include "tools/console.h"
#include "tools/values.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <array>
#include <functional>

namespace wavejit::cli {
namespace {

constexpr std::string_view overview = R"(Compiles LLVM IR for AMD GPUs, and runs it.

Usage: wavejit COMMAND [OPTIONS]

Commands:
  compile   Compile LLVM text or bitcode to a code object
  inspect   Show the kernels of a code object
  run       Compile a kernel and launch it on .npy files
  cache     Show, prune, clear, export or import the disk cache
  devices   List the runtimes, GPUs and device libraries that it finds
  targets   List the GPUs that it compiles for, with their limits

'wavejit COMMAND --help' lists a command's options; 'wavejit --version' gives the version.
)";

using Words = std::vector<std::string>;

/// Thrown once the help is printed.
struct HelpShown {};

CLI::ValidationError wrong_value(const std::string& name, const char* expected,
                                 const std::string& text) {
  return CLI::ValidationError(name + " takes " + expected + ", not '" + text + "'");
}

/// One command's flags. Only the command that is asked for builds its own.
class Parser {
public:
  using Store = std::function<void(const std::string&)>;

  Parser(const std::string& command, const std::string& purpose)
      : app_(purpose, "wavejit " + command) {
    app_.allow_extras();
    app_.get_formatter()->column_width(36);
  }

  void flag(const std::string& name, bool& target, const std::string& help, bool value = true) {
    app_.add_flag_callback(name, [&target, value] { target = value; }, help);
  }

  /// `store` is called each time that the option is given.
  CLI::Option* option(const std::string& name, const std::string& value, const std::string& help,
                      const Store& store) {
    const auto store_each = [=](const CLI::results_t& texts) {
      for (const std::string& text : texts) {
        try {
          if (text.empty()) throw std::invalid_argument(value);
          store(text);
        } catch (const std::invalid_argument& expected) {
          throw wrong_value(name, expected.what(), text);
        } catch (const OptionError& error) {
          throw CLI::ValidationError(name, error.what());
        }
      }
      return true;
    };
    return app_.add_option(name, store_each, help)->type_name(value)->take_all();
  }

  template <class Target>
  CLI::Option* text(const std::string& name, const std::string& value, Target& target,
                    const std::string& help) {
    return option(name, value, help, [&target](const std::string& text) { target = text; });
  }

  CLI::Option* list(const std::string& name, const std::string& value, Words& target,
                    const std::string& help) {
    return option(name, value, help,
                  [&target](const std::string& text) { target.push_back(text); });
  }

  template <class Value>
  void add(const OptionRow& row, Value& value) {
    const std::string name = flag_of(row);
    if (name.empty()) return;
    if constexpr (std::is_same_v<Value, bool>) {
      flag(name, value, row.help, !value);
    } else if constexpr (std::is_same_v<Value, std::optional<bool>>) {
      app_.add_flag_function(
          name + ",!--no-" + name.substr(2), [&value](std::int64_t count) { value = count > 0; },
          row.help);
    } else {
      option(name, row.value, row.help,
             [row, &value](const std::string& text) { from_text(row, text, value); });
    }
  }

  /// A library gets its name here, and is read later.
  void add(const OptionRow& row, std::vector<Library>& libraries) {
    option(flag_of(row), row.value, row.help,
           [&libraries](const std::string& path) { libraries.push_back({.name = path}); });
  }

  template <class Options>
  void add_all(Options& options) {
    for_each_option(options, [this](const OptionRow& row, auto& value) { this->add(row, value); });
  }

  /// Returns the words that belong to no option. All those after `--` do.
  Words parse(Words words, const std::string& form, const std::string& help) {
    const auto separator = std::ranges::find(words, "--");
    Words reversed(std::make_reverse_iterator(separator), words.rend());
    try {
      app_.parse(reversed);
    } catch (const CLI::CallForHelp&) {
      const std::string usage = "[OPTIONS]";
      std::string text = app_.help();
      print(text.insert(text.find(usage) + usage.size(), " " + form + "\n" + help));
      throw HelpShown();
    } catch (const CLI::ParseError& error) {
      refuse(error.what());
    }
    Words operands = app_.remaining();
    for (const std::string& word : operands)
      if (word.size() > 1 && word[0] == '-' && word.find_first_of("0123456789.") != 1)
        refuse("unknown option '" + word + "'");
    if (separator != words.end()) operands.insert(operands.end(), separator + 1, words.end());
    return operands;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw UsageError(cause + "\nSee '" + app_.get_name() + " --help'.");
  }

private:
  CLI::App app_;
};

void add_compile_flags(Parser& parser, CompileFlags& flags) {
  parser.add_all(flags.options);
  parser.add_all(flags.compiler);
  parser.flag("--json", flags.json, "Print one JSON object for each input and target");
  parser.flag("--remarks", flags.remarks,
              "Say for each loop whether it was interleaved, or why not");
  parser.flag("--report", flags.report,
              "Print the register table, the time and the cache's answer");
}

void check_compile_flags(const Parser& parser, const CompileFlags& flags, const Words& inputs) {
  if (flags.compiler.cache_dir && !flags.compiler.cache)
    parser.refuse("--cache-dir and --no-cache exclude each other");
  if (flags.json && flags.report) parser.refuse("--json and --report exclude each other");
  if (flags.output == "-" && (flags.json || flags.report))
    parser.refuse("'-o -' needs standard output for itself");
  if (std::ranges::count(inputs, "-") +
          std::ranges::count(flags.options.link, "-", &Library::name) +
          std::ranges::count(flags.options.merge, "-", &Library::name) >
      1)
    parser.refuse("standard input can be read only once");
}

CompileCommand parse_compile(Words words) {
  CompileCommand command{.words = words};
  Parser parser("compile", "Compiles LLVM text or bitcode to a code object.");
  parser.list("--arch", "TARGET_ID", command.archs,
              "Such as gfx942 or gfx90a:xnack-. More than one makes an offload bundle. Default: "
              "the GPU that the IR names");
  parser
      .text("-o,--output", "OUT", command.flags.output,
            "The file to write; with several inputs, a folder")
      ->required();
  add_compile_flags(parser, command.flags);
  command.inputs = parser.parse(std::move(words), "INPUT...", "'-' is standard input");
  if (command.inputs.empty()) parser.refuse("INPUT is required");
  if (command.archs.empty()) command.archs.emplace_back();
  if (command.archs.size() > 1 && command.flags.options.emit != Emit::hsaco)
    parser.refuse("--emit gcn and --emit opt take one --arch");
  check_compile_flags(parser, command.flags, command.inputs);
  return command;
}

InspectCommand parse_inspect(Words words) {
  InspectCommand command;
  Parser parser("inspect", "Shows the kernels of a code object or an offload bundle.");
  parser.flag("--json", command.json, "Print one JSON object for each target");
  parser.flag("--disassemble", command.disassemble, "Print the GCN: all of it, or that of KERNEL");
  parser.text("--compare", "OTHER", command.compare, "Show how the figures differ in OTHER");
  const Words operands = parser.parse(std::move(words), "CODE_OBJECT [--disassemble [KERNEL]]",
                                      "'-' is standard input");
  if (std::ranges::count(std::array{command.json, command.disassemble, !command.compare.empty()},
                         true) > 1)
    parser.refuse("--json, --disassemble and --compare exclude each other");
  if (command.disassemble && operands.size() == 2)
    command.kernel = operands.back();
  else if (operands.size() != 1)
    parser.refuse("expected one CODE_OBJECT");
  command.input = operands.front();
  return command;
}

RunCommand parse_run(Words words) {
  RunCommand command;
  Parser parser("run", "Compiles a kernel, or takes a saved one, and launches it once.");
  parser.text("--kernel", "NAME", command.kernel, "The kernel to launch")->required();
  parser
      .option("--grid", "X[,Y[,Z]]", "In workgroups",
              [&](const std::string& text) { command.launch.grid = to_dimensions(text); })
      ->required();
  parser
      .option("--block", "X[,Y[,Z]]", "In work-items",
              [&](const std::string& text) { command.launch.block = to_dimensions(text); })
      ->required();
  parser.add_all(command.launch);
  parser.add_all(command.device);
  parser.text("--arch", "TARGET_ID", command.flags.options.arch,
              "Default: the GPU's own; on an emulated device, the one that the input names");
  parser.text("--out", "DIR", command.out, "Save the buffer at position K as DIR/K.npy");
  parser.text("--profile", "FILE", command.profile,
              "Save the gcn device's counts for each source line: .html, .txt or -, else JSON");
  parser.text("-o,--output", "OUT", command.flags.output, "Save the code object too");
  add_compile_flags(parser, command.flags);
  const Words operands = parser.parse(std::move(words), "INPUT [--] ARG...",
                                      "An ARG is a .npy file, a number or null");
  if (operands.empty()) parser.refuse("INPUT is required");
  command.input = operands.front();
  command.arguments.assign(operands.begin() + 1, operands.end());
  check_compile_flags(parser, command.flags, {command.input});
  return command;
}

CacheCommand parse_cache(Words words) {
  CacheCommand command;
  Parser parser("cache", "Manages the disk cache. It touches no file but the cache's own.");
  parser.add(row_of(&CompilerOptions::cache_dir), command.cache_dir);
  OptionRow bound = row_of(&CompilerOptions::cache_max_size);
  bound.flag = "--cache-max-size";
  parser.add(bound, command.max_size);
  parser.flag("--json", command.json, "Print one JSON object");
  const std::string form = "stats|prune|clear|export FILE|import FILE";
  const Words operands =
      parser.parse(std::move(words), form, "prune removes the least recently used entries");
  if (!operands.empty()) command.action = operands.front();
  const bool takes_file = command.action == "export" || command.action == "import";
  const bool alone =
      command.action == "stats" || command.action == "prune" || command.action == "clear";
  if (!(takes_file && operands.size() == 2) && !(alone && operands.size() == 1))
    parser.refuse("expected " + form);
  if (takes_file) command.file = operands.back();
  return command;
}

DevicesCommand parse_devices(Words words) {
  DevicesCommand command;
  Parser parser("devices",
                "Lists runtimes, GPUs and device libraries, and why any was passed over.");
  parser.flag("--json", command.json, "Print one JSON object");
  if (!parser.parse(std::move(words), "", "").empty()) parser.refuse("expected no operand");
  return command;
}

TargetsCommand parse_targets(Words words) {
  TargetsCommand command;
  Parser parser("targets", "Lists the GPUs that wavejit compiles for. None needs to be present.");
  parser.flag("--json", command.json,
              "Print one JSON object for each, with its features and data layout too");
  command.archs = parser.parse(std::move(words), "[TARGET_ID...]", "Default: all");
  return command;
}

}  // namespace

int execute(std::vector<std::string> words) try {
  if (words.empty()) throw UsageError("expected a command\n" + std::string(overview));
  const std::string command = words.front();
  words.erase(words.begin());
  if (command == "compile") return execute(parse_compile(std::move(words)));
  if (command == "inspect") return execute(parse_inspect(std::move(words)));
  if (command == "run") return execute(parse_run(std::move(words)));
  if (command == "cache") return execute(parse_cache(std::move(words)));
  if (command == "devices") return execute(parse_devices(std::move(words)));
  if (command == "targets") return execute(parse_targets(std::move(words)));
  if (command == "--version")
    print("wavejit " + std::string(version()) + " (LLVM " + std::string(llvm_version()) +
          "; mends and accelerators on)\n");
  else if (command == "--help" || command == "-h" || command == "help")
    print(overview);
  else
    throw UsageError("unknown command '" + command + "'\nSee 'wavejit --help'.");
  return 0;
} catch (const HelpShown&) {
  return 0;
}

}  // namespace wavejit::cli
