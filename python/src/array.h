#pragma once

#include "python/src/binding.h"

namespace wavejit::python {

/// The memory of another library's array, which is never copied.
struct Array {
  enum class Place : std::uint8_t { host, pinned, amd_gpu, elsewhere };

  void* data = nullptr;
  std::size_t size = 0;
  std::string dtype;  ///< Such as `f32`, `u8` or `bool`; empty for records and the like.
  bool read_only = false;
  Place place = Place::host;
  std::optional<unsigned> ordinal;
  std::optional<void*> stream;  ///< Whose work must finish before the memory is used.
  Object owner;                 ///< Keeps the memory alive, and in place.
};

bool offers_buffer(const Object& object);

/// Reads `object` through the buffer protocol, DLPack or `__cuda_array_interface__`. `stream` is
/// the HIP stream that will use it, if any. Throws `std::invalid_argument` with what is wrong, in
/// words that follow the object's name.
Array view_array(const Object& object, std::optional<void*> stream = {});

/// Throws `std::invalid_argument` unless the device can reach the array.
void check_reach(const Array& array, const DeviceInfo& device);

}  // namespace wavejit::python
