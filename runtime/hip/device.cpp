#include "runtime/gpu_runtime.h"
#include "runtime/hip/context.h"
#include "runtime/hip/module.h"
#include "support/text.h"

#include <wavejit/error.h>

namespace wavejit::hip {
namespace {

using Current = Context::Current;

class Event final : public backend::Event {
public:
  explicit Event(const Context& context) : context_(context) {
    context.api.check(context.api.event_create(&handle_), "create a HIP event");
  }
  ~Event() override {
    context_.warn_on_failure(context_.api.event_destroy(handle_), "hipEventDestroy");
  }

  [[nodiscard]] hipEvent_t handle() const { return handle_; }

  bool ready() override {
    const hipError_t error = context_.api.event_query(handle_);
    if (error == hipErrorNotReady) {
      static_cast<void>(context_.api.get_last_error());
      return false;
    }
    context_.api.check(error, "query a HIP event");
    return true;
  }

  void synchronize() override {
    context_.api.check(context_.api.event_synchronize(handle_), "wait for a HIP event");
  }

  std::chrono::duration<double, std::milli> since(backend::Event& start) override {
    float milliseconds = 0;
    context_.api.check(
        context_.api.event_elapsed_time(&milliseconds, static_cast<Event&>(start).handle_, handle_),
        "time two HIP events");
    return std::chrono::duration<double, std::milli>(milliseconds);
  }

private:
  const Context& context_;
  hipEvent_t handle_ = nullptr;
};

/// Every call makes the GPU current, since the null stream is that of the current one.
class Stream final : public backend::Stream {
public:
  Stream(Context& context, hipStream_t handle, bool owned)
      : context_(context), api_(context.api), handle_(handle), owned_(owned) {
    if (handle_ != nullptr) context.watch(handle_);
  }
  ~Stream() override {
    if (handle_ != nullptr) context_.unwatch(handle_);
    if (owned_) context_.warn_on_failure(api_.stream_destroy(handle_), "hipStreamDestroy");
  }

  void* native_handle() override { return handle_; }
  bool is_capturing() override {
    const Current current(context_);
    return context_.is_capturing(handle_);
  }

  void copy(void* destination, const void* source, std::size_t size,
            backend::Direction way) override {
    const hipMemcpyKind kind = way == backend::Direction::to_device ? hipMemcpyHostToDevice
                               : way == backend::Direction::to_host ? hipMemcpyDeviceToHost
                                                                    : hipMemcpyDeviceToDevice;
    const Current current(context_);
    api_.check(api_.memcpy_async(destination, source, size, kind, handle_), "copy device memory");
  }

  void fill(void* destination, std::uint8_t byte, std::size_t size) override {
    const Current current(context_);
    api_.check(api_.memset_async(destination, byte, size, handle_), "fill device memory");
  }

  std::unique_ptr<backend::Event> record() override {
    const Current current(context_);
    auto event = std::make_unique<Event>(context_);
    api_.check(api_.event_record(event->handle(), handle_), "record a HIP event");
    return event;
  }

  void wait(backend::Event& event) override {
    const Current current(context_);
    api_.check(api_.stream_wait_event(handle_, static_cast<Event&>(event).handle(), 0),
               "make a HIP stream wait");
  }

  void synchronize() override {
    const Current current(context_);
    api_.check(api_.stream_synchronize(handle_), "wait for a HIP stream");
  }

  void* allocate(std::size_t size) override {
    if (!has_pool()) return context_.allocate(size);
    const Current current(context_);
    void* data = nullptr;
    api_.check(api_.allocate_async(&data, size, handle_),
               formatted("allocate {} bytes on HIP device {}", size, context_.ordinal));
    if (is_capturing()) {
      const std::scoped_lock lock(mutex_);
      of_graph_.insert(data);
    }
    return data;
  }

  void release(void* data) noexcept override {
    try {
      // A captured free would run at each replay, so only the graph's own memory may have one.
      std::unique_lock lock(mutex_);
      const bool is_of_graph = of_graph_.erase(data) != 0;
      lock.unlock();
      if (has_pool() && (is_of_graph || !is_capturing())) {
        const Current current(context_);
        context_.warn_on_failure(api_.free_async(data, handle_), "hipFreeAsync");
        return;
      }
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): hipFree takes it too
    }
    context_.retire({.memory = data});
  }

private:
  [[nodiscard]] bool has_pool() const {
    return api_.allocate_async != nullptr && api_.free_async != nullptr &&
           context_.attribute(hipDeviceAttributeMemoryPoolsSupported) == 1;
  }

  Context& context_;
  const Api& api_;
  hipStream_t handle_;
  bool owned_;
  std::mutex mutex_;
  std::set<void*> of_graph_;  // allocated during a capture
};

class Device final : public backend::Device {
public:
  Device(const Api& api, int ordinal, bool several_gpus, const Log& log)
      : context_(api, ordinal, several_gpus, log), api_(context_.api),
        default_stream_(context_, nullptr, false) {}

  [[nodiscard]] DeviceInfo info() const override {
    Api::Identity identity = api_.identify(context_.ordinal);
    return {.kind = DeviceKind::hip,
            .ordinal = static_cast<unsigned>(context_.ordinal),
            .name = std::move(identity.name),
            .arch = std::move(identity.arch),
            .compute_units = context_.attribute(hipDeviceAttributeMultiprocessorCount),
            .lds_bytes = context_.attribute(hipDeviceAttributeMaxSharedMemoryPerBlock)};
  }

  void* allocate(std::size_t size) override { return context_.allocate(size); }

  void release(void* data, std::size_t /*size*/) noexcept override {
    context_.retire({.memory = data});
  }

  void* allocate_pinned(std::size_t size) override {
    if (api_.allocate_pinned == nullptr || api_.free_pinned == nullptr)
      throw DeviceError(formatted("{} has no function hipHostMalloc", in_quotes(api_.path)));
    const Current current(context_);
    void* data = nullptr;
    api_.check(api_.allocate_pinned(&data, size, hipHostMallocDefault),
               formatted("allocate {} bytes of pinned memory", size));
    return data;
  }

  void release_pinned(void* data) noexcept override {
    context_.retire({.memory = data, .is_pinned = true});
  }

  backend::Stream& default_stream() override { return default_stream_; }

  std::unique_ptr<backend::Stream> create_stream() override {
    const Current current(context_);
    hipStream_t handle = nullptr;
    api_.check(api_.stream_create(&handle, hipStreamNonBlocking), "create a HIP stream");
    return std::make_unique<Stream>(context_, handle, true);
  }

  std::unique_ptr<backend::Stream> adopt_stream(void* native_handle) override {
    auto* handle = static_cast<hipStream_t>(native_handle);
    // The legacy and per-thread streams are small constants, and belong to the current GPU.
    const bool is_constant = reinterpret_cast<std::uintptr_t>(handle) <= 2;
    if (!is_constant && api_.get_stream_device != nullptr) {
      const int owner = api_.get_stream_device(handle);
      if (owner < 0) throw OptionError("the handle to adopt is not a live HIP stream");
      if (owner != context_.ordinal)
        throw OptionError(
            formatted("the stream to adopt belongs to HIP device {}, not to device {}", owner,
                      context_.ordinal));
    }
    // The legacy stream is the null stream, and HIP 6 crashes on an event of the first name.
    return std::make_unique<Stream>(
        context_, reinterpret_cast<std::uintptr_t>(handle) == 1 ? nullptr : handle, false);
  }

  std::unique_ptr<backend::Module> load(const Program& program) override {
    context_.collect();
    return load_module(context_, program.code);
  }

  void synchronize() override {
    const Current current(context_);
    api_.check(api_.device_synchronize(), "wait for the HIP device");
    context_.collect();
  }

private:
  Context context_;
  const Api& api_;
  Stream default_stream_;
};

class Runtime final : public backend::GpuRuntime {
public:
  explicit Runtime(const SharedLibrary& library) : api_(library) {
    const hipError_t error = api_.get_device_count(&count_);
    if (error == hipSuccess) return;
    count_ = 0;
    answer_ = api_.explain(error);
    // With no GPU, ROCm 5 answers the second.
    has_failed_ = error != hipErrorNoDevice && error != hipErrorInvalidDevice;
  }

  [[nodiscard]] unsigned device_count() const override { return static_cast<unsigned>(count_); }
  [[nodiscard]] bool has_failed() const override { return has_failed_; }
  [[nodiscard]] std::string why_no_device() const override {
    return formatted("{} reports {}", api_.path, answer_);
  }
  std::unique_ptr<backend::Device> open(unsigned ordinal, const Log& log) override {
    return std::make_unique<Device>(api_, static_cast<int>(ordinal), count_ > 1, log);
  }

private:
  Api api_;
  int count_ = 0;
  bool has_failed_ = false;
  std::string answer_ = "no GPU";
};

}  // namespace
}  // namespace wavejit::hip

namespace wavejit::backend {

std::unique_ptr<GpuRuntime> start_hip(const SharedLibrary& library) {
  return std::make_unique<hip::Runtime>(library);
}

}  // namespace wavejit::backend
