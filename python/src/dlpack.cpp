#include "python/src/dlpack.h"

#include <memory>

namespace wavejit::python::dlpack {
namespace {

template <class Managed>
struct Export {
  Managed managed{};
  std::int64_t size = 0;
  std::int64_t stride = 1;
  Object owner;

  /// A consumer may call it on any thread, and after the interpreter has ended.
  static void release(Managed* managed) {
    if (Py_IsInitialized() == 0) return;
    const PyGILState_STATE state = PyGILState_Ensure();
    delete static_cast<Export*>(managed->context);
    PyGILState_Release(state);
  }

  /// A consumer renames the capsule when it takes the tensor.
  static void release_unless_taken(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, Managed::capsule_name) != 0)
      release(static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::capsule_name)));
  }
};

template <class Managed>
Object make_capsule(const Object& owner, void* data, std::int64_t size,
                    std::pair<int, int> device) {
  constexpr std::uint8_t unsigned_code = 1;
  auto held = std::make_unique<Export<Managed>>(Export<Managed>{.size = size, .owner = owner});
  Managed& managed = held->managed;
  managed.tensor = {.data = data,
                    .device_type = device.first,
                    .device_id = device.second,
                    .dimensions = 1,
                    .type_code = unsigned_code,
                    .type_bits = 8,
                    .type_lanes = 1,
                    .shape = &held->size,
                    .strides = &held->stride};
  managed.deleter = Export<Managed>::release;
  Object capsule = Object::steal(
      PyCapsule_New(&managed, Managed::capsule_name, Export<Managed>::release_unless_taken));
  managed.context = held.release();
  return capsule;
}

}  // namespace

Object export_bytes(const Object& owner, void* data, std::int64_t size, std::pair<int, int> device,
                    bool is_versioned) {
  return is_versioned ? make_capsule<Versioned>(owner, data, size, device)
                      : make_capsule<Unversioned>(owner, data, size, device);
}

}  // namespace wavejit::python::dlpack
