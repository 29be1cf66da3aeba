#include "python/src/array.h"

#include <pybind11/stl.h>

#include <algorithm>
#include <span>
#include <stdexcept>

namespace wavejit::python {
namespace {

using Extents = std::span<const std::int64_t>;

// DLPack's binary interface, as far as a reader needs it.
struct DlTensor {
  void* data;
  std::int32_t device_type;
  std::int32_t device_id;
  std::int32_t dimensions;
  std::uint8_t type_code;
  std::uint8_t type_bits;
  std::uint16_t type_lanes;
  const std::int64_t* shape;
  const std::int64_t* strides;  // in elements; null for C order
  std::uint64_t byte_offset;
};

struct DlVersionedTensor {
  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void* deleter;
  std::uint64_t flags;
  DlTensor tensor;
};

constexpr std::uint64_t dl_read_only = 1;
constexpr std::uint64_t dl_copied = 2;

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

Array from_buffer(py::handle object) {
  Array array{.owner = py::reinterpret_steal<py::object>(PyMemoryView_FromObject(object.ptr()))};
  if (!array.owner) throw py::error_already_set();
  const Py_buffer& view = *PyMemoryView_GET_BUFFER(array.owner.ptr());
  if (view.suboffsets != nullptr) throw std::invalid_argument("is not contiguous");
  const auto rank = static_cast<std::size_t>(view.ndim);
  count_if_contiguous({view.shape, rank}, {view.strides, rank}, view.itemsize);
  array.data = view.buf;
  array.size = view.len;
  array.dtype = dtype_of_format(view.format, view.itemsize);
  array.read_only = view.readonly != 0;
  return array;
}

py::object export_capsule(py::handle object, std::optional<void*> stream) {
  py::dict keywords;
  const auto device = object.attr("__dlpack_device__")().cast<std::pair<int, py::object>>();
  if (stream && place_of(device.first) == Array::Place::amd_gpu)
    keywords["stream"] = reinterpret_cast<std::uintptr_t>(*stream);
  try {
    return object.attr("__dlpack__")(py::arg("max_version") = py::make_tuple(1, 0), **keywords);
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return object.attr("__dlpack__")(**keywords);  // from before DLPack 1.0
}

/// The capsule is never marked as used, so its own destructor releases the tensor.
Array from_dlpack(py::handle object, std::optional<void*> stream) {
  Array array{.owner = export_capsule(object, stream)};
  const DlTensor* tensor = nullptr;
  if (PyCapsule_IsValid(array.owner.ptr(), "dltensor_versioned") != 0) {
    const auto* versioned = static_cast<const DlVersionedTensor*>(
        PyCapsule_GetPointer(array.owner.ptr(), "dltensor_versioned"));
    if (versioned->major != 1) throw std::invalid_argument("uses an unknown version of DLPack");
    array.read_only = (versioned->flags & (dl_read_only | dl_copied)) != 0;
    tensor = &versioned->tensor;
  } else {
    tensor = static_cast<const DlTensor*>(PyCapsule_GetPointer(array.owner.ptr(), "dltensor"));
    if (tensor == nullptr) throw py::error_already_set();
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
Array from_torch(py::handle tensor) {
  using Numbers = std::vector<std::int64_t>;
  const auto [address, shape, strides, item_size, dtype, place, ordinal, stream] =
      py::module_::import("wavejit._torch")
          .attr("describe")(tensor)
          .cast<std::tuple<std::uintptr_t, Numbers, Numbers, std::size_t, std::string, int,
                           std::optional<unsigned>, std::optional<std::uintptr_t>>>();
  Array array{.data = reinterpret_cast<void*>(address),
              .size = count_if_contiguous(shape, strides, 1) * item_size,
              .dtype = dtype,
              .place = place_of(place),
              .ordinal = ordinal,
              .owner = py::reinterpret_borrow<py::object>(tensor)};
  if (stream) array.stream = reinterpret_cast<void*>(*stream);
  return array;
}

bool is_torch_tensor(py::handle object) {
  const py::handle torch = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
  return torch && py::hasattr(torch, "Tensor") && py::isinstance(object, torch.attr("Tensor"));
}

Array from_cuda_interface(py::handle object) {
  const py::object fields = object.attr("__cuda_array_interface__");
  const auto optional = [&](const char* name) { return fields.attr("get")(name); };
  if (!optional("mask").is_none()) throw std::invalid_argument("has a mask");
  const auto type = fields["typestr"].cast<std::string>();
  const auto item_size =
      py::int_(py::str(type.substr(std::min<std::size_t>(2, type.size())))).cast<std::int64_t>();
  if (type[0] == '>' && item_size > 1) throw std::invalid_argument("is big-endian");
  using Numbers = std::vector<std::int64_t>;
  const auto strides = optional("strides").cast<std::optional<Numbers>>().value_or(Numbers());
  const auto [address, read_only] = fields["data"].cast<std::pair<std::uintptr_t, bool>>();
  Array array{.data = reinterpret_cast<void*>(address),
              .size = count_if_contiguous(fields["shape"].cast<Numbers>(), strides, item_size) *
                      item_size,
              .dtype = dtype_name(type[1], item_size),
              .read_only = read_only,
              .place = Array::Place::amd_gpu,
              .owner = py::reinterpret_borrow<py::object>(object)};
  if (const auto stream = optional("stream").cast<std::optional<std::uintptr_t>>())
    array.stream = reinterpret_cast<void*>(*stream == 1 ? 0 : *stream);  // 1 is the default stream
  return array;
}

Array view_by_any_protocol(py::handle object, std::optional<void*> stream) {
  if (is_torch_tensor(object)) return from_torch(object);
  if (PyObject_CheckBuffer(object.ptr()) != 0) {
    try {
      return from_buffer(object);
    } catch (const py::error_already_set&) {
      // Some arrays offer a buffer only while they are on the host.
      if (!py::hasattr(object, "__dlpack__")) throw;
    }
  }
  if (py::hasattr(object, "__dlpack__")) return from_dlpack(object, stream);
  if (py::hasattr(object, "__cuda_array_interface__")) return from_cuda_interface(object);
  throw std::invalid_argument(std::string("must be an array, not ") +
                              Py_TYPE(object.ptr())->tp_name);
}

}  // namespace

Array view_array(py::handle object, std::optional<void*> stream) {
  try {
    return view_by_any_protocol(object, stream);
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw std::invalid_argument("does not share its memory: " +
                                std::string(py::str(error.value())));
  } catch (const py::cast_error&) {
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
