// Between the values of C++ and of Python.
#pragma once

#include "python/src/object.h"

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <tuple>
#include <type_traits>

namespace wavejit::python {

/// A Python value is not of the type that was asked for, or out of its range.
class WrongType : public std::runtime_error {
public:
  /// Clears what the attempt to convert it has raised.
  explicit WrongType(const Object& value);
};

/// The Python object that holds a value of one of the classes in `_core`.
template <class T>
struct Instance {
  PyObject header;
  T* value;

  static inline PyTypeObject* type = nullptr;

  static Object holding(std::unique_ptr<T> value) {
    Object object = Object::steal(PyType_GenericAlloc(type, 0));
    reinterpret_cast<Instance*>(object.get())->value = value.release();
    return object;
  }
  static T& in(const Object& object) {
    if (Py_TYPE(object.get()) != type) throw WrongType(object);
    return *reinterpret_cast<Instance*>(object.get())->value;
  }
};

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

Object pack_tuple(const std::vector<Object>& items);
void set_item(const Object& mapping, const Object& key, const Object& value);
bool read_bool(const Object& value);
long long read_signed(const Object& value);
unsigned long long read_unsigned(const Object& value);
double read_real(const Object& value);
std::string read_bytes(const Object& value);

template <class... Values>
Object tuple_of(const Values&... values);

/// A tuple of what `convert` makes of each item.
template <class Items, class Convert>
Object tuple_from(const Items& items, const Convert& convert) {
  std::vector<Object> converted;
  converted.reserve(std::size(items));
  for (const auto& item : items) converted.push_back(convert(item));
  return pack_tuple(converted);
}

/// A range becomes a tuple, and an address a number. In text, bytes that are not UTF-8 survive the
/// round trip, as in file names.
template <class Value>
Object to_python(Value&& value) {
  using T = std::remove_cvref_t<Value>;
  if constexpr (std::is_same_v<T, Object>) {
    return std::forward<Value>(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return Object::borrow(value ? Py_True : Py_False);
  } else if constexpr (std::signed_integral<T>) {
    return Object::steal(PyLong_FromLongLong(value));
  } else if constexpr (std::unsigned_integral<T>) {
    return Object::steal(PyLong_FromUnsignedLongLong(value));
  } else if constexpr (std::is_same_v<T, void*>) {
    return Object::steal(PyLong_FromVoidPtr(value));
  } else if constexpr (std::floating_point<T>) {
    return Object::steal(PyFloat_FromDouble(value));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return Object::text(value, "surrogateescape");
  } else if constexpr (Optional<T>) {
    return value ? to_python(*value) : Object::none();
  } else if constexpr (requires { typename T::mapped_type; }) {
    Object mapping = Object::steal(PyDict_New());
    for (const auto& [key, item] : value) set_item(mapping, to_python(key), to_python(item));
    return mapping;
  } else if constexpr (std::ranges::range<T>) {
    return tuple_from(value, [](const auto& item) { return to_python(item); });
  } else {
    return Instance<T>::holding(std::make_unique<T>(std::forward<Value>(value)));
  }
}

/// Throws `WrongType`. A class of `_core` comes as a reference, or as a pointer that `None` leaves
/// null. A string is read from `bytes` or `str`.
template <class T>
decltype(auto) from_python(const Object& value) {
  if constexpr (std::is_same_v<T, Object>) {
    return value;
  } else if constexpr (std::is_same_v<T, bool>) {
    return read_bool(value);
  } else if constexpr (std::integral<T>) {
    const auto narrowed = [&](auto number) {
      return std::in_range<T>(number) ? static_cast<T>(number) : throw WrongType(value);
    };
    return std::is_signed_v<T> ? narrowed(read_signed(value)) : narrowed(read_unsigned(value));
  } else if constexpr (std::floating_point<T>) {
    return read_real(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    return read_bytes(value);
  } else if constexpr (Optional<T>) {
    return value.is_none() ? T() : T(from_python<typename T::value_type>(value));
  } else if constexpr (TupleLike<T>) {
    const std::vector<Object> items = value.items();
    if (items.size() != std::tuple_size_v<T>) throw WrongType(value);
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return T{from_python<std::tuple_element_t<Index, T>>(items[Index])...};
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (std::ranges::range<T>) {
    T items;
    for (const Object& item : value.items())
      items.push_back(from_python<typename T::value_type>(item));
    return items;
  } else if constexpr (std::is_pointer_v<T>) {
    using Class = std::remove_const_t<std::remove_pointer_t<T>>;
    return value.is_none() ? nullptr : &Instance<Class>::in(value);
  } else {
    return Instance<T>::in(value);
  }
}

template <class... Values>
Object tuple_of(const Values&... values) {
  return pack_tuple({to_python(values)...});
}

struct Field {
  template <class Value>
  Field(const char* name, const Value& value) : name(name), value(to_python(value)) {}

  const char* name;
  Object value;
};

void set_field(const Object& dictionary, const Field& field);
Object dict_of(std::initializer_list<Field> fields);

template <class... Arguments>
Object call(const Object& function, const Arguments&... arguments) {
  return Object::steal(PyObject_CallObject(function.get(), tuple_of(arguments...).get()));
}

}  // namespace wavejit::python
