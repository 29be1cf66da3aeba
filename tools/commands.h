#pragma once

#include <wavejit/cache.h>
#include <wavejit/wavejit.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace wavejit::cli {

/// The command line itself is wrong: status 2.
class UsageError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// What `compile` and `run` share.
struct CompileFlags {
  CompileOptions options;  ///< Each library has its path for a name, and no IR yet.
  CompilerOptions compiler;
  std::string output;
  bool json = false;
  bool report = false;
  bool remarks = false;
};

struct CompileCommand {
  std::vector<std::string> inputs;
  std::vector<std::string> archs;  ///< An empty one stands for the GPU that the IR names.
  std::vector<std::string> words;  ///< The command line after `compile`.
  CompileFlags flags;
};

struct InspectCommand {
  std::string input;
  bool json = false;
  bool disassemble = false;
  std::string kernel;
  std::string compare;
};

struct RunCommand {
  std::string input;
  std::string kernel;
  LaunchConfig launch;
  DeviceOptions device;
  std::string out;
  std::string profile;
  std::vector<std::string> arguments;
  CompileFlags flags;
};

struct CacheCommand {
  std::string action;
  std::string file;
  std::optional<std::filesystem::path> cache_dir;
  std::optional<std::uint64_t> max_size;
  bool json = false;
};

struct DevicesCommand {
  bool json = false;
};

struct TargetsCommand {
  std::vector<std::string> archs;  ///< None: all.
  bool json = false;
};

/// Each returns the exit status, or throws.
int execute(const CompileCommand& command);
int execute(const InspectCommand& command);
int execute(const RunCommand& command);
int execute(const CacheCommand& command);
int execute(const DevicesCommand& command);
int execute(const TargetsCommand& command);

/// Reads the words after the program's name, and executes the command that they give.
int execute(std::vector<std::string> words);

/// The flags' options, with the files that they name read.
CompileOptions compile_options(const CompileFlags& flags);
Compiler make_compiler(const CompileFlags& flags);
/// What goes to the output file: the code object, or the text that `--emit` asked for.
std::string_view emitted(const CodeObject& code);
/// What `--json` or `--report` prints for one code object. `output` is empty if none was saved.
/// Remarks go to standard error at once.
std::string describe(const CodeObject& code, const CompileFlags& flags, const std::string& input,
                     const std::string& output);

}  // namespace wavejit::cli
