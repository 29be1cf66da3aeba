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

  template <class Target>
  void number(const std::string& name, Target& target, unsigned least, unsigned most,
              const std::string& help) {
    option(name, "N", help,
           [=, &target](const std::string& text) { target = to_number(text, least, most); });
  }

  template <class Value, class Target>
  void choice(const std::string& name, Target& target,
              const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
    std::string names;
    for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
    option(name, names, help, [=, &target](const std::string& text) {
      const auto found = std::ranges::find(choices, text, &std::pair<std::string, Value>::first);
      if (found == choices.end()) throw std::invalid_argument(names);
      target = found->second;
    });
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

/// `[KERNEL:]NAME=VALUE`. A kernel's name may hold both signs, but an option's holds neither.
void set_kernel_option(CompileOptions& options, std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) throw std::invalid_argument("[KERNEL:]NAME=VALUE");
  const std::size_t colon = text.rfind(':', equals);
  const std::size_t name = colon == std::string_view::npos ? 0 : colon + 1;
  try {
    options.kernels[name == 0 ? "*" : std::string(text.substr(0, colon))].set(
        text.substr(name, equals - name), text.substr(equals + 1));
  } catch (const OptionError& error) {
    throw CLI::ValidationError("--kernel-option", error.what());
  }
}

void add_code_flags(Parser& parser, CompileFlags& flags) {
  CompileOptions& options = flags.options;
  parser.number("--opt-level", options.opt_level, 0, 3, "0 to 3. Default: 3");
  parser.number("--interleave", options.interleave, 0, 16,
                "The count hinted to innermost loops; 0 is off. Default: 8, where it does no harm");
  parser.flag("--preoptimized", options.preoptimized, "Skip the IR passes");
  parser.flag("--no-split", options.split, "Compile the module as one unit", false);
  parser.flag("--retarget", options.retarget, "Replace the GPU that the IR names");
  parser.number("--code-object-version", options.code_object_version, 4, 6,
                "4, 5 or 6. Default: the module's own, else 5");
  parser.choice<unsigned>("--wave-size", options.wave_size, {{"32", 32}, {"64", 64}},
                          "Default: the kernel's own, else the GPU's");
  parser.list("--link", "BITCODE", flags.link,
              "Take missing definitions from here; may be repeated");
  parser.list("--only", "NAME", options.only, "Compile only this kernel; may be repeated");
  parser.option("--kernel-option", "[KERNEL:]NAME=VALUE",
                "Such as max-vgprs=64, or saxpy:arg3=1024 to specialise; may be repeated",
                [&](const std::string& text) { set_kernel_option(options, text); });
  parser.choice<SpillPolicy>("--spills", options.spills,
                             {{"allow", SpillPolicy::allow},
                              {"warn", SpillPolicy::warn},
                              {"reject", SpillPolicy::reject},
                              {"retry", SpillPolicy::retry}},
                             "What to do about a kernel that uses scratch. Default: warn");
}

void add_compile_flags(Parser& parser, CompileFlags& flags) {
  add_code_flags(parser, flags);
  CompilerOptions& compiler = flags.compiler;
  parser.number("-j,--jobs", compiler.jobs, 1, 1024, "Threads. Default: the usable cores");
  parser.text("--cache-dir", "DIR", compiler.cache_dir, "The disk cache");
  parser.flag("--no-cache", compiler.cache, "Neither read nor fill any cache", false);
  parser.text("--device-libs", "DIR", compiler.device_libs, "The folder of ocml.bc and ockl.bc");
  parser.flag("--isolate", compiler.isolate, "Compile in worker processes");
  parser.option("--timeout", "SECONDS", "The longest that a worker may take; implies --isolate",
                [&](const std::string& text) { compiler.timeout = to_duration(text); });
  parser.option("--memory-limit", "SIZE", "The most that a worker may hold; implies --isolate",
                [&](const std::string& text) { compiler.memory_limit = to_size(text); });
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
  if (std::ranges::count(inputs, "-") + std::ranges::count(flags.link, "-") > 1)
    parser.refuse("standard input can be read only once");
}

CompileCommand parse_compile(Words words) {
  CompileCommand command;
  Parser parser("compile", "Compiles LLVM text or bitcode to a code object.");
  parser
      .list("--arch", "TARGET_ID", command.archs,
            "Such as gfx942 or gfx90a:xnack-. More than one makes an offload bundle")
      ->required();
  parser
      .text("-o,--output", "OUT", command.flags.output,
            "The file to write; with several inputs, a folder")
      ->required();
  add_compile_flags(parser, command.flags);
  command.inputs = parser.parse(std::move(words), "INPUT...", "'-' is standard input");
  if (command.inputs.empty()) parser.refuse("INPUT is required");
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
  parser.number("--shared", command.launch.shared_bytes, 0, ~0U, "Bytes of dynamic LDS");
  parser.choice<DeviceKind>(
      "--device", command.device.kind,
      {{"cpu", DeviceKind::cpu}, {"hip", DeviceKind::hip}, {"hsa", DeviceKind::hsa}},
      "Default: a GPU if there is one, else the CPU");
  parser.number("--ordinal", command.device.ordinal, 0, 1023, "Which GPU, counted from 0");
  parser.text("--arch", "TARGET_ID", command.flags.options.arch,
              "Default: the GPU's own; on the CPU device, the one that the IR names");
  parser.flag("--check", command.device.check, "Look for bugs in the kernel, on the CPU device");
  parser.flag("--run-optimized", command.device.run_optimized,
              "Run the IR from after the optimiser, on the CPU device");
  parser.text("--out", "DIR", command.out, "Save the buffer at position K as DIR/K.npy");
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
  parser.text("--cache-dir", "DIR", command.cache_dir, "The disk cache");
  parser.option("--cache-max-size", "SIZE", "The bound for prune and import, such as 500M",
                [&](const std::string& text) { command.max_size = to_size(text); });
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

}  // namespace

int execute(std::vector<std::string> words) try {
  if (words.empty()) throw UsageError("expected a command\n" + std::string(overview));
  const std::string command = words.front();
  words.erase(words.begin());
  if (command == "compile") return execute(parse_compile(std::move(words)));
  if (command == "inspect") return execute(parse_inspect(std::move(words)));
  if (command == "run") return execute(parse_run(std::move(words)));
  if (command == "cache") return execute(parse_cache(std::move(words)));
  if (command == "--version")
    print("wavejit " + std::string(version()) + " (LLVM " + std::string(llvm_version()) + ")\n");
  else if (command == "--help" || command == "-h" || command == "help")
    print(overview);
  else
    throw UsageError("unknown command '" + command + "'\nSee 'wavejit --help'.");
  return 0;
} catch (const HelpShown&) {
  return 0;
}

}  // namespace wavejit::cli
