#include "python/src/binding.h"
#include "support/kernel_fields.h"

#include <wavejit/cache.h>
#include <wavejit/tuning.h>

#include <pybind11/stl.h>

#include <atomic>

namespace wavejit::python {
namespace {

using namespace pybind11::literals;  // NOLINT(google-build-using-namespace): for "name"_a
using Path = std::filesystem::path;

template <class Items, class Convert>
py::tuple to_tuple(const Items& items, const Convert& convert) {
  py::list list;
  for (const auto& item : items) list.append(convert(item));
  return {list};
}

py::tuple to_strings(const std::vector<std::string>& texts) {
  return to_tuple(texts, [](std::string_view text) { return to_python(text); });
}

py::dict describe_argument(const ArgumentInfo& argument) {
  return py::dict("name"_a = to_python(argument.name), "kind"_a = to_python(argument.kind),
                  "type"_a = to_python(argument.type), "offset"_a = argument.offset,
                  "size"_a = argument.size);
}

py::dict describe_repair(const RepairAttempt& attempt) {
  return py::dict("kernel"_a = to_python(attempt.kernel), "change"_a = attempt.change,
                  "scratch_bytes"_a = attempt.scratch_bytes, "vgprs"_a = attempt.vgprs,
                  "occupancy"_a = attempt.occupancy, "kept"_a = attempt.kept);
}

py::object describe_report(const CodeObject& code) {
  const CompileReport* report = code.report();
  if (report == nullptr) return py::none();
  return py::dict("key"_a = report->key, "cache"_a = to_string(report->cache),
                  "partitions"_a = report->partitions,
                  "compiled_kernels"_a = to_strings(report->compiled_kernels),
                  "timings_ms"_a = report->timings_ms, "warnings"_a = to_strings(report->warnings),
                  "remarks"_a = to_strings(report->remarks),
                  "repairs"_a = to_tuple(report->repairs, describe_repair),
                  "listing"_a = to_python(report->listing));
}

py::dict describe_occupancy(const CodeObject& code, py::handle kernel, py::handle shared) {
  const Occupancy occupancy = explain_occupancy(
      code.arch(), code.kernel(as<std::string>(kernel, "kernel")), as<unsigned>(shared, "shared"));
  return py::dict("waves"_a = occupancy.waves, "max_waves"_a = occupancy.max_waves,
                  "limit"_a = to_string(occupancy.limit), "excess_vgprs"_a = occupancy.excess_vgprs,
                  "excess_sgprs"_a = occupancy.excess_sgprs,
                  "excess_lds_bytes"_a = occupancy.excess_lds_bytes);
}

Compiler make_compiler(const py::dict& given, const py::object& log_level) {
  auto options = to_options<CompilerOptions>(given);
  options.log = log_to_mailbox(log_level);
  return without_gil([&] { return Compiler(options); });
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
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  } catch (const py::error_already_set&) {
    future.cancel();
    throw;
  }
  return without_gil([&] { return future.get(); });
}

void bind_code(py::module_& module) {
  py::class_<CodeObject>(module, "CodeObject")
      .def(py::init(&CodeObject::from_bytes))
      .def("to_bytes", [](const CodeObject& code) { return py::bytes(code.bytes()); })
      .def("arch", &CodeObject::arch)
      .def("code_object_version", &CodeObject::code_object_version)
      .def("kernels",
           [](const CodeObject& code) {
             return to_tuple(code.kernels(),
                             [](const KernelInfo& info) { return to_python(info); });
           })
      .def("globals",
           [](const CodeObject& code) {
             py::dict sizes;
             for (const GlobalInfo& global : code.globals())
               sizes[to_python(global.name)] = global.size;
             return sizes;
           })
      .def("with_dynamic_lds",
           [](const CodeObject& code, py::handle bytes) {
             return code.with_dynamic_lds(as<unsigned>(bytes, "shared"));
           })
      .def("report", describe_report)
      .def("occupancy", describe_occupancy)
      .def("apply_spill_policy",
           [](const CodeObject& code, const py::dict& options) {
             return to_strings(
                 apply_spill_policy(to_options<CompileOptions>(options).spills, code));
           })
      .def("to_json", [](const CodeObject& code) { return code.to_json(); })
      .def("to_table",
           [](const CodeObject& code, bool colour) { return to_python(code.to_table(colour)); })
      .def("disassemble",
           [](const CodeObject& code, py::handle kernel) {
             const auto name = as<std::string>(kernel, "kernel");
             return to_python(without_gil([&] { return disassemble(code, name); }));
           })
      .def("compare", [](const CodeObject& before,
                         const CodeObject& after) { return to_python(compare(before, after)); })
      .def("save",
           [](const CodeObject& code, py::handle path) { code.save(as<Path>(path, "path")); });

  py::class_<Bundle>(module, "Bundle")
      .def(py::init<std::vector<CodeObject>>())
      .def_static("from_bytes", &Bundle::from_bytes)
      .def("entries", &Bundle::entries, py::return_value_policy::copy)
      .def("select",
           [](const Bundle& bundle, py::handle arch) {
             return &bundle.select(as<std::string>(arch, "arch")) - bundle.entries().data();
           })
      .def("to_bytes", [](const Bundle& bundle) { return py::bytes(bundle.to_bytes()); })
      .def("save",
           [](const Bundle& bundle, py::handle path) { bundle.save(as<Path>(path, "path")); });
}

void bind_cache(py::module_& module) {
  const auto usage_of = [](const auto& action) {
    const CacheUsage usage = without_gil(action);
    return std::pair(usage.entries, usage.bytes);
  };
  const auto on_folder = [=](auto method) {
    return [=](const CacheFolder& cache) { return usage_of([&] { return (cache.*method)(); }); };
  };
  const auto on_archive = [=](auto method) {
    return [=](const CacheFolder& cache, py::handle archive) {
      const auto path = as<Path>(archive, "archive");
      return usage_of([&] { return (cache.*method)(path); });
    };
  };
  py::class_<CacheFolder>(module, "CacheFolder")
      .def(py::init([](const py::dict& given) {
        const auto options = to_options<CompilerOptions>(given);
        return CacheFolder(options.cache_dir, options.cache_max_size);
      }))
      .def("path", [](const CacheFolder& cache) { return to_python(cache.path().string()); })
      .def("max_size", &CacheFolder::max_size)
      .def("stats", on_folder(&CacheFolder::stats))
      .def("prune", on_folder(&CacheFolder::prune))
      .def("clear", on_folder(&CacheFolder::clear))
      .def("export_to", on_archive(&CacheFolder::export_to))
      .def("import_from", on_archive(&CacheFolder::import_from));
}

}  // namespace

py::dict to_python(const KernelInfo& kernel) {
  py::dict fields;
  for_each_field(kernel, [&]<class Value>(const auto& row, const Value& value) {
    if (!row.is_reported) return;
    if constexpr (std::is_same_v<Value, std::string>)
      fields[row.name] = to_python(value);
    else if constexpr (std::is_same_v<Value, std::vector<ArgumentInfo>>)
      fields[row.name] = to_tuple(value, describe_argument);
    else
      fields[row.name] = value;
  });
  return fields;
}

void bind_compiler(py::module_& module) {
  bind_code(module);
  bind_cache(module);

  module.def("respell", [](py::handle ir) {
    const auto text = as<std::string>(ir, "ir");
    return to_python(without_gil([&] { return respell(text); }));
  });

  py::class_<CompileRequest>(module, "Request")
      .def(py::init([](std::string ir, const py::dict& options) {
        return CompileRequest{std::move(ir), to_options<CompileOptions>(options)};
      }));

  py::class_<CompileFuture>(module, "Future")
      .def("wait", wait)
      .def("cancel", &CompileFuture::cancel)
      .def("notify", notify_mailbox_when_ready);

  py::class_<Stop>(module, "Stop")
      .def(py::init())
      .def("__enter__",
           [](Stop& stop) { stop.scope.emplace([&stop] { return stop.asked.load(); }); })
      .def("__exit__", [](Stop& stop, const py::args&) { stop.scope.reset(); })
      .def("ask", [](Stop& stop) { stop.asked = true; });

  // A request is used once: its IR moves on.
  py::class_<Compiler>(module, "Compiler")
      .def(py::init(&make_compiler))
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
        return to_strings(
            without_gil([&] { return compiler.kernel_names(request.ir, request.options); }));
      });
}

}  // namespace wavejit::python
