#include "python/src/object.h"

namespace wavejit::python {
namespace {

std::string utf8_of(const Object& text) {
  const Object bytes =
      Object::steal(PyUnicode_AsEncodedString(text.get(), "utf-8", "backslashreplace"));
  return {PyBytes_AsString(bytes.get()), static_cast<std::size_t>(PyBytes_Size(bytes.get()))};
}

Object type_of(const Object& object) { return Object::steal(PyObject_Type(object.get())); }

}  // namespace

Object Object::steal(PyObject* pointer) {
  if (pointer == nullptr) throw Raised();
  Object object;
  object.pointer_ = pointer;
  return object;
}

Object Object::borrow(PyObject* pointer) {
  Object object;
  object.pointer_ = Py_XNewRef(pointer);
  return object;
}

Object Object::bytes(std::string_view data) {
  return steal(PyBytes_FromStringAndSize(data.data(), std::ssize(data)));
}

Object Object::text(std::string_view data, const char* errors) {
  return steal(PyUnicode_DecodeUTF8(data.data(), std::ssize(data), errors));
}

Object Object::import_module(const char* name) { return steal(PyImport_ImportModule(name)); }

Object Object::imported(const char* name) {
  return borrow(PyDict_GetItemString(PyImport_GetModuleDict(), name));
}

bool Object::is_instance(const Object& type) const {
  return checked(PyObject_IsInstance(pointer_, type.get())) != 0;
}

bool Object::has(const char* name) const { return PyObject_HasAttrString(pointer_, name) != 0; }

Object Object::attr(const char* name) const {
  return steal(PyObject_GetAttrString(pointer_, name));
}

std::vector<Object> Object::items() const {
  const Object tuple = steal(PySequence_Tuple(pointer_));
  std::vector<Object> items(PyTuple_Size(tuple.get()));
  for (Py_ssize_t i = 0; i < std::ssize(items); ++i)
    items[i] = borrow(PyTuple_GetItem(tuple.get(), i));
  return items;
}

std::string Object::type_name() const { return type_of(*this).attr("__name__").str(); }
std::string Object::str() const { return utf8_of(steal(PyObject_Str(pointer_))); }
std::string Object::repr() const { return utf8_of(steal(PyObject_Repr(pointer_))); }

Raised::Raised() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  exception_ = Object::borrow(value);
  for (PyObject* part : {type, value, traceback}) Py_XDECREF(part);
}

bool Raised::matches(PyObject* type) const {
  return PyErr_GivenExceptionMatches(exception_.get(), type) != 0;
}

void Raised::restore() const { PyErr_SetObject(type_of(exception_).get(), exception_.get()); }

}  // namespace wavejit::python
