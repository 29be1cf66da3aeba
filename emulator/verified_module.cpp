#include "emulator/verified_module.h"

#include "emulator/check/bounds.h"
#include "emulator/ir_module.h"
#include "emulator/isa/module.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace wavejit::emulator {
namespace {

using Bytes = std::vector<std::byte>;

std::span<std::byte> bytes_of(const Region& region) {
  return {std::bit_cast<std::byte*>(region.start), region.size};
}
Bytes copy_of(std::span<const std::byte> bytes) { return {bytes.begin(), bytes.end()}; }

/// Memory that both runs write in turn.
struct Output {
  Region region;
  Leeway leeway;
  Bytes before{};
  Bytes of_ir{};
};

/// Each of the two modules has its own copy of a global. The host sees the machine code's.
struct Variable {
  std::string name;
  std::span<std::byte> of_ir;
  std::span<std::byte> of_code;
  Bytes last;  ///< What `of_code` held after the last launch.

  void take_host_writes() {
    for (std::size_t offset = 0; offset < last.size(); ++offset)
      if (last[offset] != of_code[offset]) of_ir[offset] = last[offset] = of_code[offset];
  }
};

/// What the kernels of a module share.
struct Shared {
  Host& host;
  Log log;
  std::vector<Variable> variables{};
  std::recursive_mutex launching{};  // a print function may launch
};

class Kernel final : public backend::Kernel {
public:
  Kernel(Shared& shared, const KernelInfo& info, Leeways leeways,
         std::unique_ptr<backend::Kernel> ir, std::unique_ptr<backend::Kernel> code)
      : shared_(shared), info_(info), leeways_(std::move(leeways)), ir_(std::move(ir)),
        code_(std::move(code)) {}

  void launch(const backend::Dispatch& dispatch, backend::Stream& stream) override {
    const std::scoped_lock lock(shared_.launching);
    std::vector<Output> outputs = outputs_of(dispatch);
    for (Output& output : outputs) output.before = copy_of(bytes_of(output.region));
    for (Variable& variable : shared_.variables) variable.take_host_writes();
    launch_ir(dispatch, stream);
    for (Output& output : outputs) output.of_ir = copy_of(bytes_of(output.region));
    for (const Output& output : outputs)
      if (output.of_ir != output.before)
        std::ranges::copy(output.before, bytes_of(output.region).begin());
    code_->launch(dispatch, stream);

    for (const Output& output : outputs)
      compare(output.region.name, output.before, output.of_ir, bytes_of(output.region),
              output.leeway);
    for (Variable& variable : shared_.variables) {
      const Bytes before = std::exchange(variable.last, copy_of(variable.of_code));
      // Addresses in the two copies differ from the start.
      if (before != variable.last)
        compare(variable.name, before, variable.of_ir, variable.of_code,
                Leeway(leeways_.variables) |= leeways_.anywhere.value_or(Leeway{}));
    }
  }

  [[nodiscard]] std::uint32_t dynamic_lds_start() const override {
    return code_->dynamic_lds_start();
  }
  [[nodiscard]] std::uint64_t resident_workgroups(std::uint32_t block_size,
                                                  std::uint32_t shared_bytes) const override {
    return code_->resident_workgroups(block_size, shared_bytes);
  }

private:
  /// The two lay static LDS out differently, so an argument that points past it must move.
  void launch_ir(backend::Dispatch dispatch, backend::Stream& stream) {
    Bytes arguments = copy_of(dispatch.arguments);
    for (const ArgumentInfo& argument : info_.arguments) {
      if (argument.kind != "dynamic_shared_pointer") continue;
      std::uint32_t address = 0;
      std::memcpy(&address, &arguments[argument.offset], sizeof address);
      address += ir_->dynamic_lds_start() - code_->dynamic_lds_start();
      std::memcpy(&arguments[argument.offset], &address, sizeof address);
    }
    dispatch.arguments = arguments;
    dispatch.quiet = true;
    ir_->launch(dispatch, stream);
  }

  [[nodiscard]] std::vector<Output> outputs_of(const backend::Dispatch& dispatch) const {
    std::vector<Output> outputs;
    const Leeway anywhere = leeways_.anywhere.value_or(Leeway{});
    for (const backend::BufferArgument& buffer : dispatch.buffers) {
      if (buffer.data == nullptr || !buffer.writable) continue;
      std::optional<Region> region = region_behind(buffer, shared_.host.allocations);
      if (!region)
        throw LaunchError(formatted("kernel {}: argument {} is a raw pointer, but verify must know "
                                    "how much memory to compare. "
                                    "Pass an array, or a Buffer from Device::adopt.",
                                    in_quotes(info_.name), buffer.index),
                          info_.name);
      region->name = formatted("the buffer in argument {}", buffer.index);
      outputs.push_back({*region, Leeway(leeways_.arguments.at(buffer.index)) |= anywhere});
    }
    for (Region region :
         leeways_.anywhere ? shared_.host.allocations.all() : std::vector<Region>()) {
      region.name = formatted("the buffer at {:#x}", region.start);
      outputs.push_back({region, anywhere});
    }
    for (Output& output : outputs)
      for (const Output& other : outputs)
        if (output.region.start < other.region.start + other.region.size &&
            other.region.start < output.region.start + output.region.size)
          output.leeway |= other.leeway;
    return outputs;
  }

  void compare(const std::string& what, std::span<const std::byte> before,
               std::span<const std::byte> of_ir, std::span<const std::byte> of_code,
               const Leeway& leeway) const {
    const std::optional<std::string> difference = first_difference(before, of_ir, of_code, leeway);
    if (!difference) return;
    if (leeway.level != Leeway::Level::unordered)
      throw KernelError(formatted("kernel {}: the two runs differ in {}, at {}",
                                  in_quotes(info_.name), what, *difference),
                        info_.name, {.finding = FindingKind::mismatch});
    shared_.log.warn("kernel {}: verify cannot judge {}, which depends on the order of atomics, a "
                     "clock or an address",
                     in_quotes(info_.name), what);
  }

  Shared& shared_;
  const KernelInfo& info_;
  Leeways leeways_;
  std::unique_ptr<backend::Kernel> ir_;
  std::unique_ptr<backend::Kernel> code_;
};

class Module final : public EmulatedModule {
public:
  Module(Host& host, const Program& program, Translation translation, const Log& log)
      : shared_{host, log}, plans_(translation.plan.kernels),
        code_(isa::load_machine_code(host, program.code)),
        ir_(load_ir(host, program, std::move(translation))) {
    for (const GlobalInfo& global : program.code.globals()) {
      const auto copy_in = [&](EmulatedModule& module) {
        return std::span(static_cast<std::byte*>(module.global(global)), global.size);
      };
      shared_.variables.push_back({"the variable " + in_quotes(global.name), copy_in(*ir_),
                                   copy_in(*code_), copy_of(copy_in(*code_))});
    }
  }

  std::unique_ptr<backend::Kernel> kernel(const KernelInfo& info) override {
    std::unique_ptr<backend::Kernel> of_ir = ir_->kernel(info);
    return std::make_unique<Kernel>(shared_, info, plans_.at(info.name).leeways, std::move(of_ir),
                                    code_->kernel(info));
  }
  void* global(const GlobalInfo& info) override { return code_->global(info); }

  /// Each of the two sets up its own variables.
  void run_lifetime_kernel(std::string_view name, backend::Stream& stream, bool quiet) override {
    for (Variable& variable : shared_.variables) variable.take_host_writes();
    ir_->run_lifetime_kernel(name, stream, /*quiet=*/true);
    code_->run_lifetime_kernel(name, stream, quiet);
    for (Variable& variable : shared_.variables) variable.last = copy_of(variable.of_code);
  }

private:
  Shared shared_;
  std::map<std::string, KernelPlan> plans_;
  std::unique_ptr<EmulatedModule> code_;
  std::unique_ptr<EmulatedModule> ir_;
};

}  // namespace

std::unique_ptr<EmulatedModule> load_verified(Host& host, const Program& program, bool optimised,
                                              const Log& log) {
  Translation translation =
      translate_program(host, program, {.optimised = optimised, .leeways = true});
  if (const std::string& assembly = translation.plan.assembly; !assembly.empty())
    throw DeviceError(formatted(
        "verify cannot run the IR of a module with inline assembly ({}). Use the gcn device alone.",
        assembly));
  return std::make_unique<Module>(host, program, std::move(translation), log);
}

}  // namespace wavejit::emulator
