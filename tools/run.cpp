#include "tools/commands.h"
#include "tools/console.h"
#include "tools/files.h"
#include "tools/npy.h"
#include "tools/signals.h"

#include <map>
#include <variant>

namespace wavejit::cli {
namespace {

constexpr std::uint64_t max_array_bytes = std::uint64_t{1} << 38U;

struct Array {
  NpyArray npy;
  std::optional<Buffer> buffer;  // unset if it is passed only by value
};

/// What the words after the options stand for. A file that is named twice is one array.
class Arguments {
public:
  explicit Arguments(const std::vector<std::string>& words) {
    for (const std::string& word : words) slots_.push_back(read(word));
  }

  void refuse_to_overwrite_inputs(const std::filesystem::path& folder) const {
    for (std::size_t position = 0; position < slots_.size(); ++position)
      if (array_at(position) != nullptr) refuse_to_overwrite_input(output_path(folder, position));
  }

  std::vector<Argument> upload(const Device& device, const KernelInfo& kernel) {
    std::vector<Argument> arguments;
    for (std::size_t position = 0; position < slots_.size(); ++position) {
      Array* array = array_at(position);
      if (array == nullptr) {
        arguments.push_back(std::get<Argument>(slots_[position]));
      } else if (takes_aggregate(kernel, position)) {
        arguments.push_back(Argument::bytes(array->npy.data.data(), array->npy.data.size()));
      } else {
        if (!array->buffer) array->buffer = device.upload(array->npy.data);
        arguments.emplace_back(*array->buffer);
      }
    }
    return arguments;
  }

  void save(const std::filesystem::path& folder, Outputs& outputs) {
    make_folder(folder);
    for (std::size_t position = 0; position < slots_.size(); ++position) {
      Array* array = array_at(position);
      if (array == nullptr || !array->buffer) continue;
      array->buffer->read(array->npy.data);
      outputs.add(output_path(folder, position), to_npy(array->npy));
    }
  }

private:
  using Slot = std::variant<Argument, Array*>;

  static std::filesystem::path output_path(const std::filesystem::path& folder,
                                           std::size_t position) {
    return folder / (std::to_string(position) + ".npy");
  }

  /// A struct, array or vector by value, which no number could stand for.
  static bool takes_aggregate(const KernelInfo& kernel, std::size_t position) {
    if (position >= kernel.arguments.size()) return false;
    const ArgumentInfo& parameter = kernel.arguments[position];
    return parameter.kind == "by_value" &&
           (parameter.size > 8 || parameter.type.find_first_of("{[<%") == 0);
  }

  [[nodiscard]] Array* array_at(std::size_t position) const {
    Array* const* array = std::get_if<Array*>(&slots_[position]);
    return array != nullptr ? *array : nullptr;
  }

  Slot read(const std::string& word) {
    if (word == "null") return Slot(std::in_place_type<Argument>, nullptr);
    if (!word.ends_with(".npy")) {
      try {
        return Slot(std::in_place_type<Argument>, Argument::number(std::string_view(word)));
      } catch (const OptionError& error) {
        if (!identity_of(word))
          throw OptionError("argument " + std::to_string(slots_.size()) +
                            " must be a .npy file, a number or null: " + error.what());
      }
    }
    const auto [entry, is_new] = arrays_.try_emplace(identity_of(word).value_or(FileIdentity()));
    if (is_new) entry->second.npy = read_array(word);
    return Slot(std::in_place_type<Array*>, &entry->second);
  }

  static NpyArray read_array(const std::string& path) {
    std::error_code ignored;
    const bool has_end = std::filesystem::is_regular_file(path, ignored);
    try {
      return parse_npy(has_end ? read_input(path, max_array_bytes) : read_input(path));
    } catch (const ParseError& error) {
      throw ParseError(path + ": " + error.what());
    }
  }

  std::map<FileIdentity, Array> arrays_;
  std::vector<Slot> slots_;
};

DeviceOptions device_options(const RunCommand& command) {
  DeviceOptions options = command.device;
  const bool on_gpu = options.kind == DeviceKind::hip || options.kind == DeviceKind::hsa;
  if (on_gpu && (options.check == true || options.races || options.run_optimized))
    throw UsageError("--check, --races and --run-optimized need an emulated device");
  options.arch = command.flags.options.arch;
  options.profile = !command.profile.empty();
  options.log = console_log();
  return options;
}

}  // namespace

int execute(const RunCommand& command) {
  const CompileFlags& flags = command.flags;
  const DeviceOptions wanted_device = device_options(command);
  Arguments arguments(command.arguments);
  const std::string input = read_input(command.input);
  CompileOptions options = compile_options(flags);
  if (!command.out.empty()) arguments.refuse_to_overwrite_inputs(command.out);
  refuse_to_overwrite_input(flags.output);
  refuse_to_overwrite_input(command.profile);
  options.name = input_name(command.input);

  const Jit jit(Device(wanted_device), make_compiler(flags));
  const bool wants_all_code = flags.json || flags.report || flags.remarks || !flags.output.empty();
  const Module module = jit.load(input, options, {.lazy = !wants_all_code});
  const Kernel kernel = module.kernel(command.kernel);
  const std::vector<Argument> values = arguments.upload(jit.device(), kernel.info());

  set_crash_advice(" while the kernel ran. Without --no-check, it names the access at fault.");
  kernel.launch_with(command.launch, values);
  jit.device().synchronize();
  set_crash_advice(
      " after the kernel ran, so it may have written out of bounds, which --no-check allows.");

  Outputs outputs;
  if (!command.out.empty()) arguments.save(command.out, outputs);
  if (!flags.output.empty()) outputs.add(flags.output, emitted(module.code()));
  if (!command.profile.empty())
    outputs.add(command.profile, jit.device().take_profile().for_file(command.profile));
  if (wants_all_code) print(describe(module.code(), flags, command.input, flags.output));
  outputs.commit();
  return 0;
}

}  // namespace wavejit::cli
