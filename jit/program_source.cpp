#include "jit/program_source.h"

#include "emulator/host_compiler.h"
#include "jit/service.h"

namespace wavejit {
namespace {

void require_ir(const Plan& plan) {
  if (plan.linked.empty() && !plan.is_assembly) return;
  throw DeviceError("the CPU device and verify run LLVM IR, but the input is machine code. Use the "
                    "gcn device or a GPU.");
}

/// Keeps what host code is made from, long after the caller's own copies have gone.
class ProgramSource final : public emulator::HostCompiler {
public:
  ProgramSource(std::shared_ptr<detail::Service> service, std::shared_ptr<const Request> request,
                std::shared_ptr<const std::string> ir, CodeObject code)
      : service_(std::move(service)), request_(std::move(request)), ir_(std::move(ir)),
        code_(std::move(code)) {}

  [[nodiscard]] emulator::ModulePlan
  translate(const emulator::TranslateOptions& options) const override {
    return cached<emulator::ModulePlan>("module", options, [&](Engine& engine) {
      if (options.optimised) return translate_units(engine, options, /*optimised=*/true);
      try {
        return request_->options.only.empty()
                   ? translate_whole(engine, options)
                   : translate_units(engine, options, /*optimised=*/false);
      } catch (const CompileError&) {
        // A GPU never meets what O3 removes, such as a call of an undefined `free` on null.
        return translate_units(engine, options, /*optimised=*/true);
      }
    });
  }

  [[nodiscard]] emulator::HostObject
  compile(const emulator::ModulePlan& module,
          const emulator::HostCodeOptions& options) const override {
    return cached<emulator::HostObject>("code", options, [&](Engine& engine) {
      return engine.stages().compile_for_host(module, options);
    });
  }

private:
  /// The module as one unit, which no split or IR pass has touched.
  emulator::ModulePlan translate_whole(Engine& engine,
                                       const emulator::TranslateOptions& options) const {
    PlanOptions whole = request_->plan;
    whole.split = false;
    Plan plan = engine.stages().plan(*ir_, whole, engine.libraries);
    require_ir(plan);
    UnitResult unit = engine.compile({.target = plan.target,
                                      .text = std::move(plan.units.at(0).ir),
                                      .product = UnitProduct::bitcode});
    return engine.stages().translate({.units = {std::move(unit.object.bytes)}, .options = options});
  }

  /// The very units that went into the code object. All pieces of a lazy module share one plan.
  emulator::ModulePlan translate_units(Engine& engine, const emulator::TranslateOptions& options,
                                       bool optimised) const {
    const auto plan = engine.plan(*ir_, *request_);
    require_ir(*plan);
    TranslateRequest translation{.printf_formats = plan->printf_formats, .options = options};
    for (const Unit* unit : select_units(*plan, request_->options.only)) {
      UnitResult result =
          engine.compile({plan->target, request_->unit, unit->ir, UnitForm::planned,
                          optimised ? UnitProduct::optimised_bitcode : UnitProduct::bitcode});
      translation.units.push_back(std::move(result.object.bytes));
    }
    return engine.stages().translate(translation);
  }

  template <class Result, class Options, class Build>
  Result cached(std::string_view step, const Options& options, const Build& build) const {
    Engine& engine = service_->engine();
    const Key key = hash_parts({"host", step, request_->module_key.bytes(), code_.bytes(),
                                emulator::host_description(), wire::encode(options)});
    if (const auto hit = engine.cache.get(key)) return wire::decode<Result>(*hit->value);
    Result result;
    service_->run_now(request_->options.name, [&] { result = build(engine); });
    if (engine.settings.cache)
      engine.cache.put(key, std::make_shared<const std::string>(wire::encode(result)));
    return result;
  }

  std::shared_ptr<detail::Service> service_;
  std::shared_ptr<const Request> request_;
  std::shared_ptr<const std::string> ir_;
  CodeObject code_;
};

}  // namespace

Program compile_program(const Compiler& compiler, std::shared_ptr<const std::string> ir,
                        const CompileOptions& options, std::string_view default_arch) {
  const auto& service = detail::Service::of(compiler);
  const auto request = service->request_for(*ir, options, default_arch);
  const CodeObject code = service->compile(*ir, request);
  return {code, std::make_shared<const ProgramSource>(service, request, std::move(ir), code)};
}

}  // namespace wavejit
