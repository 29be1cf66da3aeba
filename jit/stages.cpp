#include "jit/stages.h"

#include "codegen/link/input_objects.h"
#include "codegen/link/join_units.h"
#include "llvm_host/setup.h"
#include "support/stop.h"

namespace wavejit {
namespace {

template <class Work>
auto guarded_result(const Work& work) {
  decltype(work()) result;
  guarded([&] { result = work(); });
  throw_if_stopped();
  return result;
}

}  // namespace

Plan Stages::plan(std::string_view input, const PlanOptions& options,
                  const DeviceLibraries& libraries) {
  Plan plan = make_plan(input, options, libraries);
  // Here and not with the units, so that a worker meets what LLD makes of a damaged object.
  if (!plan.objects.empty()) return link_input_objects(std::move(plan.objects), options.arch);
  return plan;
}

UnitResult Stages::compile(const UnitRequest& request) { return compile_unit(request); }

emulator::ModulePlan Stages::translate(const TranslateRequest& request) {
  return guarded_result([&] {
    const auto& [units, printf_formats, options] = request;
    if (units.size() == 1 && printf_formats.empty()) return emulator::translate(units[0], options);
    return emulator::translate(join_units(units, printf_formats), options);
  });
}

emulator::HostObject Stages::compile_for_host(const emulator::ModulePlan& module,
                                              const emulator::HostCodeOptions& options) {
  return guarded_result([&] {
    return options.kernel ? emulator::compile_kernel(module, *options.kernel, options.module.check)
                          : emulator::compile_shared_code(module);
  });
}

}  // namespace wavejit
