#include "python/src/binding.h"
#include "support/device_option_table.h"
#include "support/kernel_option_table.h"
#include "support/option_table.h"
#include "support/option_text.h"
#include "support/seconds.h"

#include <pybind11/stl.h>

namespace wavejit::python {
namespace {

template <class Number>
Number to_number(py::handle value, std::string_view name, std::string_view expected) {
  try {
    return value.cast<Number>();
  } catch (const py::cast_error&) {
    refuse(name, expected, value);
  }
}

template <class Value>
void read_option(py::handle value, const OptionRow& row, Value& target) {
  if constexpr (std::is_enum_v<Value>) {
    try {
      from_text(row, as<std::string>(value, row.name), target);
    } catch (const BadValue& expected) {
      refuse(row.name, expected.what(), value);
    }
  } else {
    read(value, row.name, target);
  }
}

void read_option(py::handle value, const OptionRow& row, std::chrono::milliseconds& target) {
  constexpr std::string_view expected = "a number of seconds above zero";
  const auto time = from_seconds(to_number<double>(value, row.name, expected));
  if (!time) refuse(row.name, expected, value);
  target = *time;
}

template <class Value>
void read_option(py::handle value, const OptionRow& row, std::optional<Value>& target) {
  read_option(value, row, target.emplace());
}

// Lists come as the package has laid them out.
void read_option(py::handle items, const OptionRow& row, std::vector<std::string>& texts) {
  for (const py::handle item : items) texts.push_back(as<std::string>(item, row.name));
}

void read_option(py::handle items, const OptionRow& row, std::vector<Library>& libraries) {
  for (const py::handle item : items) {
    const auto [name, ir] = item.cast<std::pair<py::object, std::string>>();
    libraries.push_back({.name = as<std::string>(name, row.name), .ir = ir});
  }
}

void read_option(py::handle items, const OptionRow& /*row*/,
                 std::map<std::string, KernelOptions>& kernels) {
  for (const py::handle item : items) {
    const auto [kernel, name, value] = item.cast<std::array<py::object, 3>>();
    kernels[as<std::string>(kernel, "a kernel's name")].set(
        as<std::string>(name, "a kernel option's name"), as<std::string>(value, "its value"));
  }
}

template <class Options>
py::list describe_table() {
  py::list rows;
  const Options defaults;
  for_each_option(defaults, [&](const OptionRow& row, const auto& /*value*/) {
    rows.append(py::dict(py::arg("name") = row.name, py::arg("flag") = flag_of(row),
                         py::arg("variable") = row.variable, py::arg("choices") = choices_of(row),
                         py::arg("in_key") = row.stage != Stage::none));
  });
  return rows;
}

}  // namespace

void refuse(std::string_view name, std::string_view expected, py::handle value) {
  const auto shown = py::module_::import("reprlib").attr("repr")(value).cast<std::string>();
  throw OptionError(std::string(name) + " must be " + std::string(expected) + ", not " + shown);
}

void read(py::handle value, std::string_view name, bool& target) {
  target = to_number<bool>(value, name, "True or False");
}

void read(py::handle value, std::string_view name, unsigned& target) {
  if (PyIndex_Check(value.ptr()) == 0) refuse(name, "a whole number", value);
  target = to_number<unsigned>(value, name, "a whole number from 0 to 2**32 - 1");
}

void read(py::handle value, std::string_view name, std::uint64_t& target) {
  if (PyIndex_Check(value.ptr()) == 0) refuse(name, "a whole number", value);
  target = to_number<std::uint64_t>(value, name, "a whole number from 0 to 2**64 - 1");
}

void read(py::handle value, std::string_view name, std::string& target) {
  const auto bytes = py::reinterpret_steal<py::object>(
      PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogateescape"));
  if (!bytes) {
    PyErr_Clear();
    refuse(name, "a string", value);
  }
  target = bytes.cast<std::string>();
}

void read(py::handle value, std::string_view name, std::filesystem::path& target) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(value.ptr(), static_cast<void*>(&bytes)) == 0) {
    PyErr_Clear();
    refuse(name, "a path", value);
  }
  target = py::reinterpret_steal<py::object>(bytes).cast<std::string>();
}

template <class Options>
Options to_options(const py::dict& given) {
  Options options;
  if (given.empty()) return options;
  const py::dict rest = given.attr("copy")();
  for_each_option(options, [&]<class Value>(const OptionRow& row, Value& target) {
    // Python's `logging` sets the level.
    if constexpr (!std::is_same_v<Value, LogOptions>) {
      if (rest.empty() || !rest.contains(row.name)) return;
      if (const py::object value = rest.attr("pop")(row.name); !value.is_none())
        read_option(value, row, target);
    }
  });
  if (!rest.empty())
    throw OptionError("unknown option " + py::repr(rest.begin()->first).cast<std::string>());
  return options;
}

template CompileOptions to_options(const py::dict&);
template CompilerOptions to_options(const py::dict&);
template DeviceOptions to_options(const py::dict&);
template LaunchConfig to_options(const py::dict&);

void bind_options(py::module_& module) {
  module.def("option_table", [] {
    return py::dict(py::arg("compile") = describe_table<CompileOptions>(),
                    py::arg("kernel") = describe_table<KernelOptions>(),
                    py::arg("compiler") = describe_table<CompilerOptions>(),
                    py::arg("device") = describe_table<DeviceOptions>(),
                    py::arg("launch") = describe_table<LaunchConfig>());
  });
}

}  // namespace wavejit::python
