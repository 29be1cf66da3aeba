// DLPack's binary interface.
#pragma once

#include "python/src/object.h"

#include <cstdint>

namespace wavejit::python::dlpack {

struct Tensor {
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

/// From before version 1.0.
struct Unversioned {
  static constexpr const char* capsule_name = "dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(Unversioned*);
};

struct Versioned {
  static constexpr const char* capsule_name = "dltensor_versioned";
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t copied = 2;

  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags = 0;
  Tensor tensor;
};

/// A capsule of `size` bytes at `data`, which holds `owner` until its consumer lets go.
Object export_bytes(const Object& owner, void* data, std::int64_t size, std::pair<int, int> device,
                    bool is_versioned);

}  // namespace wavejit::python::dlpack
