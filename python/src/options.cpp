#include "python/src/binding.h"
#include "support/device_option_table.h"
#include "support/kernel_option_table.h"
#include "support/option_table.h"
#include "support/option_text.h"
#include "support/seconds.h"

namespace wavejit::python {
namespace {

template <class Value>
Value convert_or_refuse(const Object& value, std::string_view name, std::string_view expected) {
  try {
    return from_python<Value>(value);
  } catch (const WrongType&) {
    refuse(name, expected, value);
  }
}

template <class Value>
void read_option(const Object& value, const OptionRow& row, Value& target) {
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

void read_option(const Object& value, const OptionRow& row, std::chrono::milliseconds& target) {
  constexpr std::string_view expected = "a number of seconds above zero";
  const auto time = from_seconds(convert_or_refuse<double>(value, row.name, expected));
  if (!time) refuse(row.name, expected, value);
  target = *time;
}

template <class Value>
void read_option(const Object& value, const OptionRow& row, std::optional<Value>& target) {
  read_option(value, row, target.emplace());
}

// Lists come as the package has laid them out.
void read_option(const Object& items, const OptionRow& row, std::vector<std::string>& texts) {
  for (const Object& item : items.items()) texts.push_back(as<std::string>(item, row.name));
}

void read_option(const Object& items, const OptionRow& row, std::vector<Library>& libraries) {
  for (const Object& item : items.items()) {
    const auto [name, ir] = from_python<std::pair<Object, std::string>>(item);
    libraries.push_back({.name = as<std::string>(name, row.name), .ir = ir});
  }
}

void read_option(const Object& items, const OptionRow& /*row*/,
                 std::map<std::string, KernelOptions>& kernels) {
  for (const Object& item : items.items()) {
    const auto [kernel, name, value] = from_python<std::array<Object, 3>>(item);
    kernels[as<std::string>(kernel, "a kernel's name")].set(
        as<std::string>(name, "a kernel option's name"), as<std::string>(value, "its value"));
  }
}

template <class Options>
Object describe_table() {
  std::vector<Object> rows;
  const Options defaults;
  for_each_option(defaults, [&](const OptionRow& row, const auto& /*value*/) {
    rows.push_back(dict_of({{"name", row.name},
                            {"flag", flag_of(row)},
                            {"variable", row.variable != nullptr ? row.variable : ""},
                            {"choices", choices_of(row)},
                            {"in_key", row.stage != Stage::none}}));
  });
  return pack_tuple(rows);
}

}  // namespace

void refuse(std::string_view name, std::string_view expected, const Object& value) {
  const auto shown = call(Object::import_module("reprlib").attr("repr"), value).str();
  throw OptionError(std::string(name) + " must be " + std::string(expected) + ", not " + shown);
}

void read(const Object& value, std::string_view name, bool& target) {
  target = convert_or_refuse<bool>(value, name, "True or False");
}

void read(const Object& value, std::string_view name, unsigned& target) {
  if (PyIndex_Check(value.get()) == 0) refuse(name, "a whole number", value);
  target = convert_or_refuse<unsigned>(value, name, "a whole number from 0 to 2**32 - 1");
}

void read(const Object& value, std::string_view name, std::uint64_t& target) {
  if (PyIndex_Check(value.get()) == 0) refuse(name, "a whole number", value);
  target = convert_or_refuse<std::uint64_t>(value, name, "a whole number from 0 to 2**64 - 1");
}

void read(const Object& value, std::string_view name, std::string& target) {
  if (!PyUnicode_Check(value.get())) refuse(name, "a string", value);
  target = convert_or_refuse<std::string>(value, name, "a string");
}

void read(const Object& value, std::string_view name, std::filesystem::path& target) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(value.get(), static_cast<void*>(&bytes)) == 0) {
    PyErr_Clear();
    refuse(name, "a path", value);
  }
  target = from_python<std::string>(Object::steal(bytes));
}

template <class Options>
Options to_options(const Object& given) {
  Options options;
  if (PyDict_Size(given.get()) == 0) return options;
  const Object rest = Object::steal(PyDict_Copy(given.get()));
  for_each_option(options, [&]<class Value>(const OptionRow& row, Value& target) {
    // Python's `logging` sets the level.
    if constexpr (!std::is_same_v<Value, LogOptions>) {
      const Object value = Object::borrow(PyDict_GetItemString(rest.get(), row.name));
      if (!value) return;
      checked(PyDict_DelItemString(rest.get(), row.name));
      if (!value.is_none()) read_option(value, row, target);
    }
  });
  if (PyDict_Size(rest.get()) != 0)
    throw OptionError("unknown option " + rest.items().front().repr());
  return options;
}

template CompileOptions to_options(const Object&);
template CompilerOptions to_options(const Object&);
template DeviceOptions to_options(const Object&);
template LaunchConfig to_options(const Object&);

void bind_options(const Object& module) {
  define(module, "option_table", [] {
    return dict_of({{"compile", describe_table<CompileOptions>()},
                    {"kernel", describe_table<KernelOptions>()},
                    {"compiler", describe_table<CompilerOptions>()},
                    {"device", describe_table<DeviceOptions>()},
                    {"launch", describe_table<LaunchConfig>()}});
  });
}

}  // namespace wavejit::python
