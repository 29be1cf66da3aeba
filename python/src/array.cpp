#include "python/src/array.h"

#include "python/src/dlpack.h"

#include <algorithm>
#include <span>
#include <stdexcept>

// The buffer protocol joined the stable ABI in Python 3.11, just as 3.10 has it.
extern "C" {
struct BufferView {
  void* data;
  PyObject* object;
  Py_ssize_t size;
  Py_ssize_t item_size;
  int read_only;
  int dimensions;
  char* format;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  Py_ssize_t* suboffsets;
  void* internal;
};
int PyObject_CheckBuffer(PyObject*);
int PyObject_GetBuffer(PyObject*, BufferView*, int);
void PyBuffer_Release(BufferView*);
}

namespace wavejit::python {
namespace {

using Extents = std::span<const std::int64_t>;

using Numbers = std::vector<std::int64_t>;

Array::Place place_of(int dl_device_type) {
  switch (dl_device_type) {
  case 1: return Array::Place::host;
  case 10: return Array::Place::amd_gpu;
  case 3:  // pinned by CUDA, which is what PyTorch says on ROCm too
  case 11: return Array::Place::pinned;
  default: return Array::Place::elsewhere;
  }
}

std::string show(Extents extents) {
  std::string text;
  for (const std::int64_t extent : extents)
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "(" + text + ")";
}

/// The count of elements. `strides` is empty, or in units of which one element takes `unit`.
std::size_t count_if_contiguous(Extents shape, Extents strides, std::int64_t unit) {
  if (std::ranges::count(shape, 0) != 0) return 0;
  std::int64_t count = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; count *= shape[axis]) {
    if (axis < strides.size() && shape[axis] != 1 && strides[axis] != count * unit)
      throw std::invalid_argument("is not contiguous in C order: it has shape " + show(shape) +
                                  " and strides " + show(strides));
  }
  return count;
}

/// `kind` is one of NumPy's letters.
std::string dtype_name(char kind, std::size_t bytes) {
  if (kind == 'O') throw std::invalid_argument("holds Python objects");
  if (kind == 'b') return "bool";
  const bool is_number = std::string_view("iufc").find(kind) != std::string_view::npos;
  return is_number ? kind + std::to_string(8 * bytes) : "";
}

std::string dtype_of_format(std::string_view format, std::size_t bytes) {
  if (bytes > 1 && format.find_first_of(">!") == 0) throw std::invalid_argument("is big-endian");
  if (format.find_first_of("@=<>!") == 0) format.remove_prefix(1);
  if (format.starts_with('Z')) return dtype_name('c', bytes);
  constexpr std::string_view codes = "bhilqnBHILQNefd?O";
  constexpr std::string_view kinds = "iiiiiiuuuuuufffbO";
  const std::size_t index = format.size() == 1 ? codes.find(format[0]) : std::string_view::npos;
  return index == std::string_view::npos ? "" : dtype_name(kinds[index], bytes);
}

Array from_buffer(const Object& object) {
  Array array{.owner = Object::steal(PyMemoryView_FromObject(object.get()))};
  constexpr int any_layout = 0x11c;  // PyBUF_FULL_RO
  BufferView view{};
  checked(PyObject_GetBuffer(array.owner.get(), &view, any_layout));
  PyBuffer_Release(&view);  // what it points at belongs to the memoryview
  if (view.suboffsets != nullptr) throw std::invalid_argument("is not contiguous");
  const auto rank = static_cast<std::size_t>(view.dimensions);
  count_if_contiguous({view.shape, rank}, {view.strides, rank}, view.item_size);
  array.data = view.data;
  array.size = view.size;
  array.dtype = dtype_of_format(view.format, view.item_size);
  array.read_only = view.read_only != 0;
  return array;
}

Object export_capsule(const Object& object, std::optional<void*> stream) {
  const auto device = from_python<std::pair<int, Object>>(call(object.attr("__dlpack_device__")));
  const auto ask = [&](const Object& keywords) {
    if (stream && place_of(device.first) == Array::Place::amd_gpu)
      set_field(keywords, {"stream", *stream});
    return Object::steal(
        PyObject_Call(object.attr("__dlpack__").get(), tuple_of().get(), keywords.get()));
  };
  try {
    return ask(dict_of({{"max_version", tuple_of(1, 0)}}));
  } catch (const Raised& raised) {
    if (!raised.matches(PyExc_TypeError)) throw;
  }
  return ask(dict_of({}));  // from before DLPack 1.0
}

/// Null if the capsule holds the other kind.
template <class Managed>
const Managed* managed_in(const Object& capsule) {
  if (PyCapsule_IsValid(capsule.get(), Managed::capsule_name) == 0) return nullptr;
  return static_cast<const Managed*>(PyCapsule_GetPointer(capsule.get(), Managed::capsule_name));
}

/// The capsule is never marked as used, so its own destructor releases the tensor.
Array from_dlpack(const Object& object, std::optional<void*> stream) {
  using dlpack::Versioned;
  Array array{.owner = export_capsule(object, stream)};
  const dlpack::Tensor* tensor = nullptr;
  if (const auto* versioned = managed_in<Versioned>(array.owner)) {
    if (versioned->major != 1) throw std::invalid_argument("uses an unknown version of DLPack");
    array.read_only = (versioned->flags & (Versioned::read_only | Versioned::copied)) != 0;
    tensor = &versioned->tensor;
  } else if (const auto* unversioned = managed_in<dlpack::Unversioned>(array.owner)) {
    tensor = &unversioned->tensor;
  } else {
    throw WrongType(array.owner);
  }
  const auto rank = static_cast<std::size_t>(tensor->dimensions);
  const Extents strides(tensor->strides, tensor->strides != nullptr ? rank : 0);
  const std::size_t bits = tensor->type_bits * tensor->type_lanes;
  array.size = (count_if_contiguous({tensor->shape, rank}, strides, 1) * bits + 7) / 8;
  array.data = static_cast<char*>(tensor->data) + tensor->byte_offset;
  constexpr std::string_view kinds = "iuf  cb";
  if (tensor->type_code == 4)
    array.dtype = "bf" + std::to_string(tensor->type_bits);
  else if (tensor->type_code < kinds.size())
    array.dtype = dtype_name(kinds[tensor->type_code], tensor->type_bits / 8);
  array.place = place_of(tensor->device_type);
  if (array.place == Array::Place::amd_gpu) array.ordinal = tensor->device_id;
  return array;
}

/// PyTorch's own DLPack refuses a tensor that requires gradients, or that is not on its current
/// GPU.
Array from_torch(const Object& tensor) {
  const auto [address, shape, strides, item_size, dtype, place, ordinal, stream] =
      from_python<std::tuple<std::uintptr_t, Numbers, Numbers, std::size_t, std::string, int,
                             std::optional<unsigned>, std::optional<std::uintptr_t>>>(
          call(Object::import_module("wavejit._torch").attr("describe"), tensor));
  Array array{.data = reinterpret_cast<void*>(address),
              .size = count_if_contiguous(shape, strides, 1) * item_size,
              .dtype = dtype,
              .place = place_of(place),
              .ordinal = ordinal,
              .owner = tensor};
  if (stream) array.stream = reinterpret_cast<void*>(*stream);
  return array;
}

bool is_torch_tensor(const Object& object) {
  const Object torch = Object::imported("torch");
  return torch && torch.has("Tensor") && object.is_instance(torch.attr("Tensor"));
}

Array from_cuda_interface(const Object& object) {
  const Object fields = object.attr("__cuda_array_interface__");
  const auto field = [&](const char* name) { return call(fields.attr("get"), name); };
  if (!field("mask").is_none()) throw std::invalid_argument("has a mask");
  const auto type = from_python<std::string>(field("typestr"));
  const Object digits = to_python(type.substr(std::min<std::size_t>(2, type.size())));
  const auto item_size = from_python<std::int64_t>(Object::steal(PyNumber_Long(digits.get())));
  if (type[0] == '>' && item_size > 1) throw std::invalid_argument("is big-endian");
  const auto strides = from_python<std::optional<Numbers>>(field("strides")).value_or(Numbers());
  const auto [address, read_only] = from_python<std::pair<std::uintptr_t, bool>>(field("data"));
  Array array{.data = reinterpret_cast<void*>(address),
              .size =
                  count_if_contiguous(from_python<Numbers>(field("shape")), strides, item_size) *
                  item_size,
              .dtype = dtype_name(type[1], item_size),
              .read_only = read_only,
              .place = Array::Place::amd_gpu,
              .owner = object};
  if (const auto stream = from_python<std::optional<std::uintptr_t>>(field("stream")))
    array.stream = reinterpret_cast<void*>(*stream == 1 ? 0 : *stream);  // 1 is the default stream
  return array;
}

Array view_by_any_protocol(const Object& object, std::optional<void*> stream) {
  if (is_torch_tensor(object)) return from_torch(object);
  if (offers_buffer(object)) {
    try {
      return from_buffer(object);
    } catch (const Raised&) {
      // Some arrays offer a buffer only while they are on the host.
      if (!object.has("__dlpack__")) throw;
    }
  }
  if (object.has("__dlpack__")) return from_dlpack(object, stream);
  if (object.has("__cuda_array_interface__")) return from_cuda_interface(object);
  throw std::invalid_argument("must be an array, not " + object.type_name());
}

}  // namespace

bool offers_buffer(const Object& object) { return PyObject_CheckBuffer(object.get()) != 0; }

Array view_array(const Object& object, std::optional<void*> stream) {
  try {
    return view_by_any_protocol(object, stream);
  } catch (const Raised& raised) {
    if (!raised.matches(PyExc_Exception)) throw;
    throw std::invalid_argument("does not share its memory: " + raised.exception().str());
  } catch (const WrongType&) {
    throw std::invalid_argument("describes its memory in a form that breaks its protocol");
  }
}

void check_reach(const Array& array, const DeviceInfo& device) {
  if (array.place == Array::Place::elsewhere)
    throw std::invalid_argument("is on a device that is neither the host nor an AMD GPU");
  if (array.place == Array::Place::amd_gpu && device.host_memory)
    throw std::invalid_argument("is in GPU memory, but this device runs on the CPU");
  if (array.place == Array::Place::host && !device.host_memory)
    throw std::invalid_argument("is in host memory, but this device is a GPU: copy it with "
                                "Device.upload");
  if (array.ordinal.value_or(device.ordinal) != device.ordinal)
    throw std::invalid_argument("is on GPU " + std::to_string(*array.ordinal) +
                                ", but this device is GPU " + std::to_string(device.ordinal));
}

}  // namespace wavejit::python
