#include "python/src/convert.h"

namespace wavejit::python {
namespace {

std::string complaint_about(const Object& value) {
  PyErr_Clear();
  return "this " + value.type_name() + " is of the wrong type, or out of range";
}

/// Python's conversions to numbers report a failure beside their result.
template <class Number>
Number unless_failed(Number number, const Object& value) {
  if (PyErr_Occurred() != nullptr) throw WrongType(value);
  return number;
}

}  // namespace

WrongType::WrongType(const Object& value) : runtime_error(complaint_about(value)) {}

Object pack_tuple(const std::vector<Object>& items) {
  Object tuple = Object::steal(PyTuple_New(std::ssize(items)));
  for (Py_ssize_t i = 0; i < std::ssize(items); ++i)
    PyTuple_SetItem(tuple.get(), i, Object(items[i]).release());
  return tuple;
}

void set_item(const Object& mapping, const Object& key, const Object& value) {
  checked(PyObject_SetItem(mapping.get(), key.get(), value.get()));
}

void set_field(const Object& dictionary, const Field& field) {
  checked(PyDict_SetItemString(dictionary.get(), field.name, field.value.get()));
}

Object dict_of(std::initializer_list<Field> fields) {
  Object dictionary = Object::steal(PyDict_New());
  for (const Field& field : fields) set_field(dictionary, field);
  return dictionary;
}

/// Text and lists have a truth value too, but only by their length.
bool read_bool(const Object& value) {
  if (!value.has("__bool__")) throw WrongType(value);
  return unless_failed(PyObject_IsTrue(value.get()), value) != 0;
}

long long read_signed(const Object& value) {
  return unless_failed(PyLong_AsLongLong(value.get()), value);
}

unsigned long long read_unsigned(const Object& value) {
  const Object number = Object::steal(unless_failed(PyNumber_Index(value.get()), value));
  return unless_failed(PyLong_AsUnsignedLongLong(number.get()), value);
}

double read_real(const Object& value) {
  return unless_failed(PyFloat_AsDouble(value.get()), value);
}

std::string read_bytes(const Object& value) {
  if (PyUnicode_Check(value.get()))
    return read_bytes(Object::steal(
        unless_failed(PyUnicode_AsEncodedString(value.get(), "utf-8", "surrogateescape"), value)));
  char* data = nullptr;
  Py_ssize_t size = 0;
  unless_failed(PyBytes_AsStringAndSize(value.get(), &data, &size), value);
  return {data, static_cast<std::size_t>(size)};
}

}  // namespace wavejit::python
