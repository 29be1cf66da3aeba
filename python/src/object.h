// References to Python objects, on the stable ABI of Python 3.10. pybind11 cannot use that ABI, and
// nanobind needs Python 3.12 or a second package for it.
#pragma once

#include <Python.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wavejit::python {

/// A counted reference, or null. Each method needs the GIL, and throws `Raised` if Python does.
class Object {
public:
  Object() = default;
  Object(const Object& other) : pointer_(other.pointer_) { Py_XINCREF(pointer_); }
  Object(Object&& other) noexcept : pointer_(other.release()) {}
  Object& operator=(Object other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Object() { Py_XDECREF(pointer_); }

  /// Takes over the result of a call into Python, which is null if that raised.
  static Object steal(PyObject* pointer);
  static Object borrow(PyObject* pointer);
  static Object none() { return borrow(Py_None); }
  static Object bytes(std::string_view data);
  /// `errors` is one of Python's ways with bytes that are not UTF-8.
  static Object text(std::string_view data, const char* errors);
  static Object import_module(const char* name);
  /// Null unless somebody has imported it.
  static Object imported(const char* name);

  explicit operator bool() const { return pointer_ != nullptr; }
  [[nodiscard]] PyObject* get() const { return pointer_; }
  PyObject* release() { return std::exchange(pointer_, nullptr); }

  [[nodiscard]] bool is_none() const { return pointer_ == Py_None; }
  [[nodiscard]] bool is_instance(const Object& type) const;
  [[nodiscard]] bool has(const char* name) const;
  [[nodiscard]] Object attr(const char* name) const;
  /// All that iterating over it gives.
  [[nodiscard]] std::vector<Object> items() const;
  [[nodiscard]] std::string type_name() const;
  [[nodiscard]] std::string str() const;
  [[nodiscard]] std::string repr() const;

private:
  PyObject* pointer_ = nullptr;
};

/// A Python exception on its way through C++.
class Raised {
public:
  /// Takes the one that is pending.
  Raised();
  explicit Raised(Object exception) : exception_(std::move(exception)) {}

  [[nodiscard]] const Object& exception() const { return exception_; }
  [[nodiscard]] bool matches(PyObject* type) const;
  /// Makes it pending again.
  void restore() const;

private:
  Object exception_;
};

/// For the calls of Python's C API that fail with a negative number.
inline int checked(int status) {
  if (status < 0) throw Raised();
  return status;
}

}  // namespace wavejit::python
