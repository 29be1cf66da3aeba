#include "emulator/ir_module.h"

#include "emulator/host_compiler.h"
#include "emulator/lanes/kernel.h"
#include "emulator/lanes/linker.h"
#include "support/fork_gate.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <mutex>
#include <set>

namespace wavejit::emulator {
namespace {

/// All of it is translated when it loads, which finds what must be refused. A kernel gets its host
/// code only when it is first asked for.
class Module final : public EmulatedModule {
public:
  Module(Host& host, Program program, TranslateOptions options, ModulePlan plan)
      : host_(host), program_(std::move(program)), options_(std::move(options)),
        plan_(std::move(plan)) {
    if (!plan_.has_shared_code) return;
    const HostObject shared = program_.host_compiler->compile(plan_, {options_});
    shared_frame_bytes_ = shared.frame_bytes;
    linker_.add(shared.bytes);
    for (const auto& [name, global] : plan_.globals)
      globals_.push_back({reinterpret_cast<std::uintptr_t>(address_of(global)), global.size,
                          "the variable " + in_quotes(name)});
  }

  std::unique_ptr<backend::Kernel> kernel(const KernelInfo& info) override {
    return std::make_unique<LaneKernel>(
        host_, find(plan_.kernels, info.name), info,
        [this, &info](const KernelPlan& form) { return link(form, info); });
  }

  void* global(const GlobalInfo& info) override {
    const std::scoped_lock lock(linking_);
    return address_of(find(plan_.globals, info.name));
  }

  void run_lifetime_kernel(std::string_view name, backend::Stream& stream, bool quiet) override {
    // The optimiser may have left the code object without it.
    const KernelInfo info{.name = std::string(name),
                          .dynamic_stack = true,
                          .wave_size = find_target(options_.arch).wave_size};
    if (plan_.kernels.contains(info.name)) launch_alone(*kernel(info), stream, quiet);
  }

private:
  Executable link(const KernelPlan& form, const KernelInfo& info) {
    const HostObject object = program_.host_compiler->compile(plan_, {options_, form});
    const std::scoped_lock lock(linking_);
    if (!linked_.contains(form.symbol)) linker_.add(object.bytes);
    linked_.insert(form.symbol);
    return {{info, globals_, plan_.printf_formats,
             [this](std::uint32_t place) { return plan_.places[place]; },
             program_.code.code_object_version(), form.static_lds_bytes, form.polls},
            plan_,
            form,
            reinterpret_cast<Entry>(linker_.find(form.symbol)),
            object.frame_bytes + shared_frame_bytes_};
  }

  template <class T>
  static const T& find(const std::map<std::string, T>& among, const std::string& name) {
    const auto found = among.find(name);
    if (found == among.end())
      throw DeviceError(formatted("{} is in the code object, and not in the IR that the CPU device "
                                  "runs",
                                  in_quotes(name)));
    return found->second;
  }

  std::byte* address_of(const GlobalPlan& global) {
    return static_cast<std::byte*>(linker_.find(global.symbol)) + global.offset;
  }

  Host& host_;
  Program program_;
  TranslateOptions options_;
  ModulePlan plan_;
  ForkSafeMutex linking_;
  Linker linker_;
  std::set<std::string> linked_;
  std::vector<Region> globals_;
  std::uint64_t shared_frame_bytes_ = 0;
};

}  // namespace

Translation translate_program(const Host& host, const Program& program, TranslateOptions options) {
  options.arch = program.code.arch();
  options.bounds = host.bounds;
  options.check = host.check;
  options.races = host.races;
  for (const KernelInfo& kernel : program.code.kernels()) options.kernels.insert(kernel.name);
  for (const GlobalInfo& global : program.code.globals()) options.globals.push_back(global.name);
  return {options, program.host_compiler->translate(options)};
}

std::unique_ptr<EmulatedModule> load_ir(Host& host, const Program& program,
                                        Translation translation) {
  return std::make_unique<Module>(host, program, std::move(translation.options),
                                  std::move(translation.plan));
}

}  // namespace wavejit::emulator
