#include "runtime/hip/context.h"

#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <iterator>
#include <new>

namespace wavejit::hip {

Context::Context(Api api, int ordinal, bool several_gpus, Log log)
    : api(std::move(api)), ordinal(ordinal), several_gpus_(several_gpus), log_(std::move(log)) {}

Context::~Context() {
  collect();
  if (retired_.empty()) return;
  log_.warn("a HIP device was closed during a stream capture, so {} of its modules and buffers "
            "stay until the process ends",
            retired_.size());
  // HIP still reads the modules' images.
  static_cast<void>(new (std::nothrow) std::vector<Retired>(std::move(retired_)));
}

void Context::Current::enter() {
  int current = 0;
  context_.api.check(context_.api.get_device(&current), "read the current HIP device");
  if (current == context_.ordinal) return;
  context_.api.check(context_.api.set_device(context_.ordinal), "select the HIP device");
  previous_ = current;
}

void Context::warn_on_failure(hipError_t error, std::string_view call) const noexcept {
  if (error != hipSuccess) log_.warn("{} failed: {}", call, api.explain(error));
}

unsigned Context::attribute(hipDeviceAttribute_t which) const {
  int value = 0;
  api.check(api.device_get_attribute(&value, which, ordinal), "read the HIP device's limits");
  return static_cast<unsigned>(value);
}

void* Context::allocate(std::size_t size) {
  collect();
  const Current current(*this);
  void* data = nullptr;
  api.check(api.allocate(&data, size),
            formatted("allocate {} bytes on HIP device {}", size, ordinal));
  return data;
}

void Context::watch(hipStream_t stream) {
  const std::scoped_lock lock(mutex_);
  streams_.insert(stream);
}

void Context::unwatch(hipStream_t stream) noexcept {
  const std::scoped_lock lock(mutex_);
  streams_.erase(streams_.find(stream));
}

bool Context::is_capturing(hipStream_t stream) const {
  if (api.stream_is_capturing == nullptr) return false;
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  const hipError_t error = api.stream_is_capturing(stream, &status);
  if (error != hipSuccess) static_cast<void>(api.get_last_error());
  return error == hipErrorStreamCaptureImplicit || status != hipStreamCaptureStatusNone;
}

bool Context::is_any_capturing() {
  const auto captures = [&](hipStream_t stream) { return is_capturing(stream); };
  const std::scoped_lock lock(mutex_);
  // The null stream answers for blocking streams that we were never shown.
  return captures(nullptr) || std::ranges::any_of(streams_, captures);
}

bool Context::went_through(hipError_t error, std::string_view call) const {
  if (error == hipErrorStreamCaptureUnsupported) {
    static_cast<void>(api.get_last_error());
    return false;
  }
  warn_on_failure(error, call);
  return true;
}

void Context::release(std::vector<Retired>& batch) {
  const Current current(*this);
  if (is_any_capturing() || !went_through(api.device_synchronize(), "hipDeviceSynchronize")) return;
  std::erase_if(batch, [&](const Retired& retired) {
    if (retired.module != nullptr)
      return went_through(api.module_unload(retired.module), "hipModuleUnload");
    return retired.is_pinned ? went_through(api.free_pinned(retired.memory), "hipHostFree")
                             : went_through(api.free(retired.memory), "hipFree");
  });
}

void Context::retire(Retired retired) noexcept {
  {
    const std::scoped_lock lock(mutex_);
    retired_.push_back(std::move(retired));
  }
  collect();
}

void Context::collect() noexcept {
  std::vector<Retired> batch;
  {
    const std::scoped_lock lock(mutex_);
    batch.swap(retired_);
  }
  if (batch.empty()) return;
  try {
    release(batch);
  } catch (const DeviceError& error) {
    log_.warn("{}", error.what());
  }
  const std::scoped_lock lock(mutex_);
  std::ranges::move(batch, std::back_inserter(retired_));
}

}  // namespace wavejit::hip
