#include "python/src/launcher.h"

#include "python/src/array.h"

#include <array>
#include <stdexcept>

namespace wavejit::python {
namespace {

std::string type_name(py::handle value) { return Py_TYPE(value.ptr())->tp_name; }

Dim3 to_dimensions(py::handle value, const char* name) {
  const auto refuse_size = [&] {
    return LaunchError(std::string(name) + " must be a whole number, or up to three of them, not " +
                       std::string(py::repr(value)));
  };
  const auto size_of = [&](py::handle item) {
    const Py_ssize_t size =
        PyNumber_AsSsize_t(item.ptr(), nullptr);  // clips, for the launch to refuse
    if (PyErr_Occurred() == nullptr) return size;
    PyErr_Clear();
    throw refuse_size();
  };
  if (!py::isinstance<py::tuple>(value) && !py::isinstance<py::list>(value))
    return {size_of(value)};
  if (py::len(value) < 1 || py::len(value) > 3) throw refuse_size();
  std::array<std::int64_t, 3> sizes{1, 1, 1};
  std::size_t axis = 0;
  for (const py::handle item : value) sizes.at(axis++) = size_of(item);
  return {sizes[0], sizes[1], sizes[2]};
}

/// In the IR an integer has no sign, so only a signature can tell `i32` from `u32`.
void check_range(py::handle number, const std::string& dtype) {
  const bool is_signed = dtype.starts_with('i');
  if (!is_signed && !dtype.starts_with('u')) return;
  const py::object end = py::int_(1) << py::int_(std::stoi(dtype.substr(1)) - (is_signed ? 1 : 0));
  if (number >= end || number < (is_signed ? -end : py::object(py::int_(0))))
    throw std::invalid_argument("is " + std::string(py::str(number)) + ", which does not fit " +
                                dtype);
}

Argument whole_number(py::handle number, const ArgumentInfo& parameter) {
  int overflow = 0;
  const long long small = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow == 0) return Argument::number(small);
  const unsigned long long large = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() == nullptr) return Argument::number(large);
  PyErr_Clear();
  const double real = PyLong_AsDouble(number.ptr());
  if (PyErr_Occurred() == nullptr && !parameter.type.starts_with('i'))
    return Argument::number(real);
  PyErr_Clear();
  throw std::invalid_argument("is a number that does not fit in 64 bits");
}

/// The `int` or `float` in a scalar of NumPy or ctypes. An array stays what it is.
py::object plain_number(py::handle value) {
  auto object = py::reinterpret_borrow<py::object>(value);
  if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr()) || py::hasattr(value, "__len__"))
    return object;
  if (py::hasattr(value, "item")) return value.attr("item")();
  if (py::hasattr(value, "__index__")) return value.attr("__index__")();
  return py::hasattr(value, "_type_") ? py::getattr(value, "value", object) : object;
}

Argument bind_value(py::handle value, const ArgumentInfo& parameter, const Expectation& expected) {
  const py::object number = plain_number(value);
  if (PyFloat_Check(number.ptr())) return Argument::number(number.cast<double>());
  if (PyLong_Check(number.ptr())) {
    check_range(number, expected.dtype);
    return whole_number(number, parameter);
  }
  const bool is_aggregate = parameter.size > 8 || parameter.type.find_first_of("{[<%") == 0;
  const bool is_bytes = PyObject_CheckBuffer(value.ptr()) != 0;
  if (!is_bytes || !(is_aggregate || parameter.type.empty() || py::isinstance<py::bytes>(value)))
    throw std::invalid_argument(std::string("must be ") +
                                (is_aggregate ? "the bytes of its value" : "a number") + ", not " +
                                type_name(value));
  const Array bytes = view_array(value);
  return Argument::bytes(bytes.data, bytes.size);
}

/// The address that a ctypes pointer holds. Its buffer is the pointer itself, and not its target.
std::optional<void*> ctypes_address(py::handle value) {
  const py::handle ctypes = PyDict_GetItemString(PyImport_GetModuleDict(), "ctypes");
  // Its types all have metaclasses, which spares other arrays the search.
  if (!ctypes || PyType_CheckExact(py::type::handle_of(value).ptr())) return {};
  for (const char* type : {"c_void_p", "c_char_p", "c_wchar_p", "_Pointer", "_CFuncPtr"}) {
    if (!py::isinstance(value, ctypes.attr(type))) continue;
    const py::object address = ctypes.attr("cast")(value, ctypes.attr("c_void_p")).attr("value");
    return address.is_none() ? nullptr : reinterpret_cast<void*>(address.cast<std::uintptr_t>());
  }
  return {};
}

void check_array(const Array& array, const Expectation& expected) {
  if (!expected.dtype.empty() && array.dtype != expected.dtype)
    throw std::invalid_argument("has dtype " +
                                (array.dtype.empty() ? "other than a number" : array.dtype) +
                                ", but the signature says " + expected.dtype);
  if (expected.written && array.read_only)
    throw std::invalid_argument("is read-only, but the signature does not say const");
  const std::size_t digits = array.dtype.find_first_of("123456789");
  if (digits == std::string::npos || array.size == 0) return;
  const std::size_t alignment =
      std::stoul(array.dtype.substr(digits)) / (array.dtype[0] == 'c' ? 16 : 8);
  if (alignment > 1 && reinterpret_cast<std::uintptr_t>(array.data) % alignment != 0)
    throw std::invalid_argument("is not aligned for its dtype, " + array.dtype);
}

}  // namespace

Launcher::Launcher(Kernel kernel, Device device, std::vector<Expectation> signature)
    : kernel_(std::move(kernel)), device_(std::move(device)), signature_(std::move(signature)) {
  signature_.resize(kernel_.info().arguments.size());
}

LaunchConfig Launcher::configure(const py::tuple& settings) const {
  auto config = to_options<LaunchConfig>(settings[3]);
  config.grid = to_dimensions(settings[0], "grid");
  config.block = to_dimensions(settings[1], "block");
  config.stream = settings[2].is_none() ? device_.default_stream() : settings[2].cast<Stream>();
  return config;
}

std::vector<Launcher::Bound> Launcher::bind_packed(py::handle packed) const {
  try {
    const Array array = view_array(packed);
    check_reach(array, {.host_memory = true});
    std::vector<Bound> bound;
    for (Argument& argument :
         kernel_.unpack({static_cast<const std::byte*>(array.data), array.size}))
      bound.push_back({.argument = std::move(argument)});
    return bound;
  } catch (const std::invalid_argument& cause) {
    throw LaunchError(std::string("packed ") + cause.what(), kernel_.info().name);
  }
}

Launcher::Bound Launcher::bind_pointer(py::handle value, const Expectation& expected,
                                       const Stream& stream) const {
  if (value.is_none()) return {.argument = nullptr};
  auto owner = py::reinterpret_borrow<py::object>(value);
  if (PyObject_CheckBuffer(value.ptr()) == 0 && py::hasattr(value, "_wavejit_buffer"))
    return {.argument = value.attr("_wavejit_buffer").cast<Buffer>(), .owner = std::move(owner)};
  if (const auto address = ctypes_address(value))
    return {.argument = *address,
            .owner = std::move(owner),
            .is_host_memory = device_.info().host_memory};
  // A NumPy scalar offers a buffer too, but whatever the kernel wrote there would be lost.
  if (!py::hasattr(value, "__len__") && py::hasattr(value, "__float__"))
    throw std::invalid_argument("must be an array, not " + type_name(value));

  const bool on_hip = device_.info().kind == DeviceKind::hip;
  const Array array =
      view_array(value, on_hip ? std::optional(stream.native_handle()) : std::nullopt);
  check_reach(array, device_.info());
  check_array(array, expected);
  if (device_.info().host_memory) {
    const void* constant = array.data;
    return {.argument = array.read_only ? Argument::host(constant, array.size)
                                        : Argument::host(array.data, array.size),
            .owner = array.owner,
            .is_host_memory = true};
  }
  if (on_hip && array.stream && *array.stream != stream.native_handle())
    stream.wait(device_.adopt_stream(*array.stream).record());
  return {.argument = device_.adopt(array.data, array.size), .owner = array.owner};
}

Launcher::Bound Launcher::bind(std::size_t position, py::handle value, const Stream& stream) const {
  const KernelInfo& info = kernel_.info();
  const auto refuse_argument = [&](const std::string& cause) {
    return LaunchError("kernel '" + info.name + "': argument " + std::to_string(position) + " " +
                           cause,
                       info.name);
  };
  if (position >= info.arguments.size()) throw refuse_argument("does not exist");
  const ArgumentInfo& parameter = info.arguments[position];
  try {
    if (parameter.kind == "global_buffer") return bind_pointer(value, signature_[position], stream);
    return {.argument = bind_value(value, parameter, signature_[position])};
  } catch (const std::invalid_argument& cause) {
    throw refuse_argument((parameter.name.empty() ? "" : "('" + parameter.name + "') ") +
                          cause.what());
  }
}

std::vector<Launcher::Bound> Launcher::bind_all(const py::tuple& values,
                                                const Stream& stream) const {
  const KernelInfo& info = kernel_.info();
  if (values.size() != info.arguments.size()) {
    std::string list;
    for (const ArgumentInfo& parameter : info.arguments)
      list += (list.empty() ? "" : ", ") +
              (parameter.type.empty() ? parameter.kind : parameter.type) +
              (parameter.name.empty() ? "" : " " + parameter.name);
    throw LaunchError("kernel '" + info.name + "' takes " + std::to_string(info.arguments.size()) +
                          " arguments (" + list + "), but got " + std::to_string(values.size()),
                      info.name);
  }
  std::vector<Bound> bound;
  bound.reserve(values.size());
  for (const py::handle value : values) bound.push_back(bind(bound.size(), value, stream));
  return bound;
}

}  // namespace wavejit::python
