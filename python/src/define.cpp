#include "python/src/define.h"

#include "python/src/binding.h"

#include <array>
#include <cstring>

namespace wavejit::python {
namespace {

/// Python keeps pointing at it, so it is never freed.
PyMethodDef* definition_of(const char* name, FastFunction function) {
  // Compilers allow a cast between function types only by way of this one.
  auto* const untyped = reinterpret_cast<void (*)()>(function);
  return new PyMethodDef{name, reinterpret_cast<PyCFunction>(untyped), METH_FASTCALL, nullptr};
}

}  // namespace

// It must not catch everything: Python ends a daemon thread by unwinding it.
PyObject* enter_from_python(const std::function<Object()>& body) {
  try {
    try {
      return body().release();
    } catch (const Error& error) {
      throw Raised(exception_for(error));
    }
  } catch (const Raised& raised) {
    raised.restore();
  } catch (const WrongType& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

void add_function(const Object& module, const char* name, FastFunction function) {
  const Object made = Object::steal(PyCFunction_New(definition_of(name, function), nullptr));
  checked(PyModule_AddObjectRef(module.get(), name, made.get()));
}

void add_method(PyTypeObject* type, const char* name, FastFunction function) {
  const Object made = Object::steal(PyDescr_NewMethod(type, definition_of(name, function)));
  checked(PyObject_SetAttrString(reinterpret_cast<PyObject*>(type), name, made.get()));
}

PyTypeObject* add_class(const Object& module, const char* name, int size, destructor destroy,
                        newfunc create) {
  std::array<PyType_Slot, 3> slots{{{Py_tp_dealloc, reinterpret_cast<void*>(destroy)}}};
  if (create != nullptr) slots[1] = {Py_tp_new, reinterpret_cast<void*>(create)};
  // Python 3.10 keeps pointing at the name.
  PyType_Spec spec{strdup((std::string("wavejit._core.") + name).c_str()), size, 0,
                   Py_TPFLAGS_DEFAULT, slots.data()};
  if (create == nullptr) spec.flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION;
  Object type = Object::steal(PyType_FromSpec(&spec));
  checked(PyModule_AddObjectRef(module.get(), name, type.get()));
  return reinterpret_cast<PyTypeObject*>(type.release());
}

}  // namespace wavejit::python
