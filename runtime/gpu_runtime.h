#pragma once

#include "runtime/backend.h"
#include "runtime/shared_library.h"
#include "support/log.h"

#include <memory>
#include <string>

namespace wavejit::backend {

/// A vendor's runtime, loaded and asked for its GPUs.
class GpuRuntime {
public:
  virtual ~GpuRuntime() = default;
  [[nodiscard]] virtual unsigned device_count() const = 0;
  /// It did not start, as opposed to finding no GPU.
  [[nodiscard]] virtual bool has_failed() const = 0;
  /// What the runtime answered, if it has no device.
  [[nodiscard]] virtual std::string why_no_device() const = 0;
  /// `ordinal` is below the count. The device does not need this object afterwards.
  virtual std::unique_ptr<Device> open(unsigned ordinal, const Log& log) = 0;
};

/// Each throws `DeviceError` if the library lacks a function that the device needs.
std::unique_ptr<GpuRuntime> start_hip(const SharedLibrary& library);
std::unique_ptr<GpuRuntime> start_hsa(const SharedLibrary& library);

}  // namespace wavejit::backend
