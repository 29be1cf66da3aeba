// Gives Python its functions and classes. Each is a lambda with no captures, and takes positional
// arguments only.
#pragma once

#include "python/src/convert.h"

#include <functional>
#include <span>

namespace wavejit::python {

/// Runs `body`, and turns what it throws into a pending Python exception.
PyObject* enter_from_python(const std::function<Object()>& body);

using FastFunction = PyObject* (*)(PyObject * self, PyObject* const* arguments, Py_ssize_t count);
void add_function(const Object& module, const char* name, FastFunction function);
void add_method(PyTypeObject* type, const char* name, FastFunction function);
/// With no `create`, only C++ makes its instances.
PyTypeObject* add_class(const Object& module, const char* name, int size, destructor destroy,
                        newfunc create);

/// Calls a lambda with what its parameters ask for.
template <class Lambda, class Result, class... Parameters>
Result invoke(Result (Lambda::* /*signature*/)(Parameters...) const,
              std::span<const Object> given) {
  if (given.size() != sizeof...(Parameters)) throw std::length_error("wrong number of arguments");
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) -> Result {
    return Lambda()(from_python<std::remove_cvref_t<Parameters>>(given[Index])...);
  }(std::index_sequence_for<Parameters...>());
}

template <class Lambda, bool TakesSelf>
PyObject* call_from_python(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  return enter_from_python([&] {
    std::vector<Object> given;
    given.reserve(count + 1);
    if (TakesSelf) given.push_back(Object::borrow(self));
    for (PyObject* argument : std::span(arguments, count))
      given.push_back(Object::borrow(argument));
    if constexpr (std::is_void_v<decltype(invoke(&Lambda::operator(), given))>)
      return invoke(&Lambda::operator(), given), Object::none();
    else
      return to_python(invoke(&Lambda::operator(), given));
  });
}

template <class Lambda>
void define(const Object& module, const char* name, Lambda /*function*/) {
  add_function(module, name, call_from_python<Lambda, false>);
}

template <class T>
class Class {
public:
  Class(const Object& module, const char* name) { add(module, name, nullptr); }

  /// Calling the class calls `Make`, which returns a `T`.
  template <class Make>
  Class(const Object& module, const char* name, Make /*make*/) {
    add(module, name, [](PyTypeObject*, PyObject* arguments, PyObject*) {
      return enter_from_python([&] {
        const std::vector<Object> given = Object::borrow(arguments).items();
        // NOLINTNEXTLINE(modernize-make-unique): a `T` need not be movable
        return Instance<T>::holding(std::unique_ptr<T>(new T(invoke(&Make::operator(), given))));
      });
    });
  }

  /// The lambda takes the instance first.
  template <class Lambda>
  Class& def(const char* name, Lambda /*method*/) {
    add_method(Instance<T>::type, name, call_from_python<Lambda, true>);
    return *this;
  }

private:
  static void add(const Object& module, const char* name, newfunc create) {
    const auto destroy = [](PyObject* self) {
      delete reinterpret_cast<Instance<T>*>(self)->value;
      PyObject_Free(self);
      Py_DECREF(Instance<T>::type);
    };
    Instance<T>::type = add_class(module, name, sizeof(Instance<T>), destroy, create);
  }
};

}  // namespace wavejit::python
