#include "jit/program_source.h"

#include "codegen/link/join_units.h"
#include "codegen/prepare/assembly_input.h"
#include "jit/service.h"
#include "llvm_host/setup.h"
#include "support/stop.h"

namespace wavejit {
namespace {

/// What a program's functions need, long after the caller's own copies have gone.
struct Source {
  std::shared_ptr<detail::Service> service;
  std::shared_ptr<const Request> request;
  std::string ir;
  CodeObject code;

  /// The module as one unit, which no split or IR pass has touched.
  [[nodiscard]] std::string as_given(Engine& engine) const {
    PlanOptions whole = request->plan;
    whole.split = false;
    Plan plan = engine.stages->plan(ir, whole, engine.libraries);
    return engine.stages
        ->compile({plan.target,
                   {},
                   std::move(plan.units.at(0).ir),
                   UnitForm::planned,
                   UnitProduct::bitcode})
        .object.bytes;
  }

  /// The very units that went into the code object.
  [[nodiscard]] std::string as_compiled(Engine& engine) const {
    const auto plan = engine.plan(ir, *request, /*keep=*/false);
    std::vector<std::string> units;
    for (const Unit* unit : select_units(*plan, request->options.only)) {
      units.push_back(engine
                          .compile({plan->target, request->unit, unit->ir, UnitForm::planned,
                                    UnitProduct::optimised_bitcode})
                          .object.bytes);
    }
    return join_units(units, plan->printf_formats);
  }

  [[nodiscard]] std::string bitcode(bool optimised) const {
    std::string bytes;
    service->run_now(request->options.name, [&] {
      bytes = optimised ? as_compiled(service->engine()) : as_given(service->engine());
    });
    return bytes;
  }

  std::string cached(std::string_view salt, const std::function<std::string()>& build) const {
    Cache& cache = service->engine().cache;
    const Key key = hash_parts({"device", request->module_key.bytes(), code.bytes(), salt});
    if (const auto hit = cache.get(key)) return *hit->value;
    std::string bytes;
    service->run_now(request->options.name, [&] {
      guarded([&] { bytes = build(); });
      throw_if_stopped();
    });
    cache.put(key, std::make_shared<const std::string>(bytes));
    return bytes;
  }
};

}  // namespace

Program compile_program(const Compiler& compiler, std::string_view ir,
                        const CompileOptions& options, std::string_view default_arch) {
  const auto& service = detail::Service::of(compiler);
  const auto request = service->request_for(ir, options, default_arch);
  const CodeObject code = service->compile(ir, request);
  if (is_assembly(ir)) return {code};
  const auto source =
      std::make_shared<const Source>(Source{service, request, std::string(ir), code});
  return {.code = code,
          .bitcode = [source](bool optimised) { return source->bitcode(optimised); },
          .cached = [source](std::string_view salt,
                             const auto& build) { return source->cached(salt, build); }};
}

}  // namespace wavejit
