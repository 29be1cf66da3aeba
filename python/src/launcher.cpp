#include "python/src/launcher.h"

#include "python/src/array.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace wavejit::python {
namespace {

Dim3 to_dimensions(const Object& value, const char* name) {
  const auto refuse_size = [&] {
    return LaunchError(std::string(name) + " must be a whole number, or up to three of them, not " +
                       value.repr());
  };
  const auto size_of = [&](const Object& item) {
    const Py_ssize_t size =
        PyNumber_AsSsize_t(item.get(), nullptr);  // clips, for the launch to refuse
    if (PyErr_Occurred() == nullptr) return size;
    PyErr_Clear();
    throw refuse_size();
  };
  if (!PyTuple_Check(value.get()) && !PyList_Check(value.get())) return {size_of(value)};
  const std::vector<Object> items = value.items();
  if (items.empty() || items.size() > 3) throw refuse_size();
  std::array<std::int64_t, 3> sizes{1, 1, 1};
  std::ranges::transform(items, sizes.begin(), size_of);
  return {sizes[0], sizes[1], sizes[2]};
}

/// In the IR an integer has no sign, so only a signature can tell `i32` from `u32`.
void check_range(const Object& number, const std::string& dtype) {
  const bool is_signed = dtype.starts_with('i');
  if (!is_signed && !dtype.starts_with('u')) return;
  const int bits = std::stoi(dtype.substr(1));
  const std::uint64_t most = UINT64_MAX >> (64 - bits + (is_signed ? 1 : 0));
  const Object least = to_python(is_signed ? -static_cast<std::int64_t>(most) - 1 : 0);
  if (checked(PyObject_RichCompareBool(number.get(), to_python(most).get(), Py_GT)) != 0 ||
      checked(PyObject_RichCompareBool(number.get(), least.get(), Py_LT)) != 0)
    throw std::invalid_argument("is " + number.str() + ", which does not fit " + dtype);
}

Argument whole_number(const Object& number, const ArgumentInfo& parameter) {
  int overflow = 0;
  const long long small = PyLong_AsLongLongAndOverflow(number.get(), &overflow);
  if (overflow == 0) return Argument::number(small);
  const unsigned long long large = PyLong_AsUnsignedLongLong(number.get());
  if (PyErr_Occurred() == nullptr) return Argument::number(large);
  PyErr_Clear();
  const double real = PyLong_AsDouble(number.get());
  if (PyErr_Occurred() == nullptr && !parameter.type.starts_with('i'))
    return Argument::number(real);
  PyErr_Clear();
  throw std::invalid_argument("is a number that does not fit in 64 bits");
}

/// The `int` or `float` in a scalar of NumPy or ctypes. An array stays what it is.
Object plain_number(const Object& value) {
  if (PyLong_Check(value.get()) || PyFloat_Check(value.get()) || value.has("__len__")) return value;
  if (value.has("item")) return call(value.attr("item"));
  if (value.has("__index__")) return call(value.attr("__index__"));
  return value.has("_type_") && value.has("value") ? value.attr("value") : value;
}

Argument bind_value(const Object& value, const ArgumentInfo& parameter,
                    const Expectation& expected) {
  const Object number = plain_number(value);
  if (PyFloat_Check(number.get())) return Argument::number(from_python<double>(number));
  if (PyLong_Check(number.get())) {
    check_range(number, expected.dtype);
    return whole_number(number, parameter);
  }
  const bool is_aggregate = parameter.size > 8 || parameter.type.find_first_of("{[<%") == 0;
  if (!offers_buffer(value) ||
      !(is_aggregate || parameter.type.empty() || PyBytes_Check(value.get())))
    throw std::invalid_argument(std::string("must be ") +
                                (is_aggregate ? "the bytes of its value" : "a number") + ", not " +
                                value.type_name());
  const Array bytes = view_array(value);
  return Argument::bytes(bytes.data, bytes.size);
}

/// The address that a ctypes pointer holds. Its buffer is the pointer itself, and not its target.
std::optional<void*> ctypes_address(const Object& value) {
  const Object ctypes = Object::imported("ctypes");
  // Its types all have metaclasses, which spares other arrays the search.
  if (!ctypes || PyType_CheckExact(Py_TYPE(value.get()))) return {};
  for (const char* type : {"c_void_p", "c_char_p", "c_wchar_p", "_Pointer", "_CFuncPtr"}) {
    if (!value.is_instance(ctypes.attr(type))) continue;
    const Object address = call(ctypes.attr("cast"), value, ctypes.attr("c_void_p")).attr("value");
    return reinterpret_cast<void*>(from_python<std::optional<std::uintptr_t>>(address).value_or(0));
  }
  return {};
}

/// A count or a size in the wrong place must not pass for an address.
std::uintptr_t integer_address(const Object& number) {
  constexpr std::int64_t first_mapped = 1 << 16;
  int overflow = 0;
  const long long address = PyLong_AsLongLongAndOverflow(number.get(), &overflow);
  if (PyBool_Check(number.get()) || (address != 0 && address < first_mapped))
    throw std::invalid_argument("must be an array or an address, not " + number.repr());
  return address;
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

LaunchConfig Launcher::configure(const Object& settings) const {
  const auto [grid, block, stream, options] =
      from_python<std::tuple<Object, Object, const Stream*, Object>>(settings);
  auto config = to_options<LaunchConfig>(options);
  config.grid = to_dimensions(grid, "grid");
  config.block = to_dimensions(block, "block");
  config.stream = stream != nullptr ? *stream : device_.default_stream();
  return config;
}

std::vector<Launcher::Bound> Launcher::bind_packed(const Object& packed) const {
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

Launcher::Bound Launcher::bind_pointer(const Object& value, const Expectation& expected,
                                       const Stream& stream) const {
  if (value.is_none()) return {.argument = nullptr};
  if (!offers_buffer(value) && value.has("_wavejit_buffer"))
    return {.argument = from_python<Buffer>(value.attr("_wavejit_buffer")), .owner = value};
  if (const auto address = ctypes_address(value))
    return {.argument = *address, .owner = value, .is_host_memory = device_.info().host_memory};
  // A NumPy scalar offers a buffer too, but whatever the kernel wrote there would be lost.
  if (!value.has("__len__") && value.has("__float__")) {
    const Object number = plain_number(value);
    if (!PyLong_Check(number.get()))
      throw std::invalid_argument("must be an array, not " + value.type_name());
    return {.argument = Argument::address(integer_address(number))};
  }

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

Launcher::Bound Launcher::bind(std::size_t position, const Object& value,
                               const Stream& stream) const {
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

std::vector<Launcher::Bound> Launcher::bind_all(const Object& given, const Stream& stream) const {
  const KernelInfo& info = kernel_.info();
  const std::vector<Object> values = given.items();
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
  for (const Object& value : values) bound.push_back(bind(bound.size(), value, stream));
  return bound;
}

}  // namespace wavejit::python
