#include "python/src/binding.h"
#include "support/kernel_fields.h"
#include "support/target_fields.h"

#include <atomic>

namespace wavejit::python {
namespace {

using Path = std::filesystem::path;

Object describe_argument(const ArgumentInfo& argument) {
  return dict_of({{"name", argument.name},
                  {"kind", argument.kind},
                  {"type", argument.type},
                  {"offset", argument.offset},
                  {"size", argument.size}});
}

Object describe_repair(const RepairAttempt& attempt) {
  return dict_of({{"kernel", attempt.kernel},
                  {"change", attempt.change},
                  {"scratch_bytes", attempt.scratch_bytes},
                  {"vgprs", attempt.vgprs},
                  {"occupancy", attempt.occupancy},
                  {"kept", attempt.kept}});
}

Object describe_report(const CompileReport* report) {
  if (report == nullptr) return Object::none();
  return dict_of({{"key", report->key},
                  {"cache", to_string(report->cache)},
                  {"partitions", report->partitions},
                  {"compiled_kernels", report->compiled_kernels},
                  {"timings_ms", report->timings_ms},
                  {"warnings", report->warnings},
                  {"remarks", report->remarks},
                  {"repairs", tuple_from(report->repairs, describe_repair)},
                  {"listing", report->listing}});
}

Object describe_occupancy(const Occupancy& occupancy) {
  return dict_of({{"waves", occupancy.waves},
                  {"max_waves", occupancy.max_waves},
                  {"limit", to_string(occupancy.limit)},
                  {"excess_vgprs", occupancy.excess_vgprs},
                  {"excess_sgprs", occupancy.excess_sgprs},
                  {"excess_lds_bytes", occupancy.excess_lds_bytes}});
}

/// One thread enters it, and any may ask that thread's compiles to stop.
struct Stop {
  std::atomic<bool> asked = false;
  std::optional<StopScope> scope;
};

/// Waits in short steps, to look for Ctrl-C between them.
CodeObject wait(CompileFuture& future) {
  try {
    while (!without_gil([&] { return future.wait_for(std::chrono::milliseconds(20)); }))
      checked(PyErr_CheckSignals());
  } catch (const Raised&) {
    future.cancel();
    throw;
  }
  return without_gil([&] { return future.get(); });
}

void bind_code(const Object& module) {
  Class<CodeObject>(module, "CodeObject",
                    [](std::string bytes) { return CodeObject::from_bytes(std::move(bytes)); })
      .def("to_bytes", [](const CodeObject& code) { return Object::bytes(code.bytes()); })
      .def("arch", [](const CodeObject& code) { return code.arch(); })
      .def("code_object_version", [](const CodeObject& code) { return code.code_object_version(); })
      .def("kernels",
           [](const CodeObject& code) { return tuple_from(code.kernels(), describe_kernel); })
      .def("globals",
           [](const CodeObject& code) {
             std::map<std::string, std::uint64_t> sizes;
             for (const GlobalInfo& global : code.globals()) sizes[global.name] = global.size;
             return sizes;
           })
      .def("with_dynamic_lds",
           [](const CodeObject& code, const Object& bytes) {
             return code.with_dynamic_lds(as<unsigned>(bytes, "shared"));
           })
      .def("dynamic_lds_bytes",
           [](const CodeObject& code) {
             return code.kernels().empty() ? 0 : code.kernels().front().dynamic_lds_bytes;
           })
      .def("report", [](const CodeObject& code) { return describe_report(code.report()); })
      .def("occupancy",
           [](const CodeObject& code, const Object& kernel, const Object& shared) {
             return describe_occupancy(
                 explain_occupancy(code.arch(), code.kernel(as<std::string>(kernel, "kernel")),
                                   as<unsigned>(shared, "shared")));
           })
      .def("apply_spill_policy",
           [](const CodeObject& code, const Object& options) {
             return apply_spill_policy(to_options<CompileOptions>(options).spills, code);
           })
      .def("to_json", [](const CodeObject& code) { return code.to_json(); })
      .def("to_table", [](const CodeObject& code, bool colour) { return code.to_table(colour); })
      .def("disassemble",
           [](const CodeObject& code, const Object& kernel) {
             const auto name = as<std::string>(kernel, "kernel");
             return without_gil([&] { return disassemble(code, name); });
           })
      .def("compare",
           [](const CodeObject& before, const CodeObject& after) { return compare(before, after); })
      .def("save",
           [](const CodeObject& code, const Object& path) { code.save(as<Path>(path, "path")); });

  define(module, "read_bundle",
         [](const std::string& bytes) { return Bundle::from_bytes(bytes).entries(); });
  Class<Bundle>(module, "Bundle",
                [](std::vector<CodeObject> entries) { return Bundle(std::move(entries)); })
      .def("select",
           [](const Bundle& bundle, const Object& arch) {
             return &bundle.select(as<std::string>(arch, "arch")) - bundle.entries().data();
           })
      .def("to_bytes", [](const Bundle& bundle) { return Object::bytes(bundle.to_bytes()); })
      .def("save",
           [](const Bundle& bundle, const Object& path) { bundle.save(as<Path>(path, "path")); });
}

template <class Method, class... Arguments>
Object usage_from(const CacheFolder& cache, Method method, const Arguments&... arguments) {
  const CacheUsage usage = without_gil([&] { return (cache.*method)(arguments...); });
  return tuple_of(usage.entries, usage.bytes);
}

void bind_cache(const Object& module) {
  Class<CacheFolder>(module, "CacheFolder",
                     [](const Object& given) {
                       const auto options = to_options<CompilerOptions>(given);
                       return CacheFolder(options.cache_dir, options.cache_max_size);
                     })
      .def("path", [](const CacheFolder& cache) { return cache.path().string(); })
      .def("max_size", [](const CacheFolder& cache) { return cache.max_size(); })
      .def("stats", [](const CacheFolder& cache) { return usage_from(cache, &CacheFolder::stats); })
      .def("prune", [](const CacheFolder& cache) { return usage_from(cache, &CacheFolder::prune); })
      .def("clear", [](const CacheFolder& cache) { return usage_from(cache, &CacheFolder::clear); })
      .def("export_to",
           [](const CacheFolder& cache, const Object& archive) {
             return usage_from(cache, &CacheFolder::export_to, as<Path>(archive, "archive"));
           })
      .def("import_from", [](const CacheFolder& cache, const Object& archive) {
        return usage_from(cache, &CacheFolder::import_from, as<Path>(archive, "archive"));
      });
}

}  // namespace

Object describe_kernel(const KernelInfo& kernel) {
  Object fields = dict_of({});
  for_each_field(kernel, [&]<class Value>(const auto& row, const Value& value) {
    if (!row.is_reported) return;
    if constexpr (std::is_same_v<Value, std::vector<ArgumentInfo>>)
      set_field(fields, {row.name, tuple_from(value, describe_argument)});
    else
      set_field(fields, {row.name, value});
  });
  return fields;
}

Object describe_target(const Target& target) {
  Object fields = dict_of({});
  for_each_target_field(
      target, [&](const char* name, const auto& value) { set_field(fields, {name, value}); });
  return fields;
}

void bind_compiler(const Object& module) {
  bind_code(module);
  bind_cache(module);

  define(module, "respell", [](const Object& ir) {
    const auto text = as<std::string>(ir, "ir");
    return without_gil([&] { return respell(text); });
  });
  define(module, "targets", [] { return tuple_from(targets(), describe_target); });
  define(module, "target", [](const Object& arch) {
    return describe_target(find_target(as<std::string>(arch, "arch")));
  });

  Class<CompileRequest>(module, "Request", [](std::string ir, const Object& options) {
    return CompileRequest{std::move(ir), to_options<CompileOptions>(options)};
  });

  Class<CompileFuture>(module, "Future")
      .def("wait", [](CompileFuture& future) { return wait(future); })
      .def("cancel", [](CompileFuture& future) { return future.cancel(); })
      .def("notify", [](const CompileFuture& future, std::uint64_t number) {
        notify_mailbox_when_ready(future, number);
      });

  Class<Stop>(module, "Stop", [] { return Stop(); })
      .def("__enter__",
           [](Stop& stop) { stop.scope.emplace([&stop] { return stop.asked.load(); }); })
      .def("__exit__",
           [](Stop& stop, const Object&, const Object&, const Object&) { stop.scope.reset(); })
      .def("ask", [](Stop& stop) { stop.asked = true; });

  // A request is used once: its IR moves on.
  Class<Compiler>(module, "Compiler",
                  [](const Object& given, const Object& log_level) {
                    auto options = to_options<CompilerOptions>(given);
                    options.log = log_to_mailbox(log_level);
                    return without_gil([&] { return Compiler(options); });
                  })
      .def("start",
           [](const Compiler& compiler, CompileRequest& request, bool urgent) {
             return without_gil([&] {
               return urgent ? compiler.compile_urgently(request.ir, request.options)
                             : compiler.compile_async(std::move(request.ir),
                                                      std::move(request.options));
             });
           })
      .def("abandon",
           [](const Compiler& compiler) {
             static auto* const abandoned = new std::vector<Compiler>;
             abandoned->push_back(compiler);
           })
      .def("start_many",
           [](const Compiler& compiler, std::vector<CompileRequest> batch) {
             return without_gil([&] { return compiler.compile_many(std::move(batch)); });
           })
      .def("kernel_names", [](const Compiler& compiler, const CompileRequest& request) {
        return without_gil([&] { return compiler.kernel_names(request.ir, request.options); });
      });
}

}  // namespace wavejit::python
