#include "runtime/gpu_runtime.h"
#include "runtime/hip/context.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <array>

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

  [[nodiscard]] hipStream_t handle() const { return handle_; }
  void* native_handle() override { return handle_; }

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

private:
  Context& context_;
  const Api& api_;
  hipStream_t handle_;
  bool owned_;
};

class Kernel final : public backend::Kernel {
public:
  Kernel(const Context& context, hipFunction_t function, const KernelInfo& info)
      : context_(context), function_(function), info_(info) {}

  void launch(const backend::Dispatch& dispatch, backend::Stream& stream) override {
    std::size_t size = dispatch.arguments.size();
    std::array<void*, 5> extra{HIP_LAUNCH_PARAM_BUFFER_POINTER,
                               const_cast<std::byte*>(dispatch.arguments.data()),
                               HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    const auto& grid = dispatch.grid;
    const auto& block = dispatch.block;
    const Current current(context_);
    const hipError_t error = context_.api.module_launch_kernel(
        function_, grid[0], grid[1], grid[2], block[0], block[1], block[2], dispatch.shared_bytes,
        static_cast<Stream&>(stream).handle(), nullptr, size > 0 ? extra.data() : nullptr);
    if (error != hipSuccess)
      throw DeviceError(formatted("cannot launch kernel {}: {}", in_quotes(info_.name),
                                  context_.api.explain(error)),
                        info_.name);
  }

  [[nodiscard]] std::optional<std::uint32_t> dynamic_lds_start() const override {
    return std::nullopt;
  }

private:
  const Context& context_;
  hipFunction_t function_;
  const KernelInfo& info_;
};

class Module final : public backend::Module {
public:
  Module(Context& context, CodeObject code) : context_(context), code_(std::move(code)) {
    const Current current(context);
    const hipError_t error = context.api.module_load_data(&handle_, code_.bytes().data());
    if (error == hipSuccess) return;
    const unsigned version = code_.code_object_version();
    throw DeviceError(formatted(
        "cannot load code for {} on HIP device {}: {}{}", code_.arch(), context.ordinal,
        context.api.explain(error),
        version > 4 && error != hipErrorOutOfMemory
            ? formatted(". An older ROCm may need a code object version below {}.", version)
            : ""));
  }
  ~Module() override { context_.retire({.module = handle_, .image = std::move(code_)}); }

  std::unique_ptr<backend::Kernel> kernel(const KernelInfo& info) override {
    // HIP aborts here under another current device, or for a name with no metadata.
    const Current current(context_);
    hipFunction_t function = nullptr;
    context_.api.check(context_.api.module_get_function(&function, handle_, info.name.c_str()),
                       formatted("find kernel {}", in_quotes(info.name)));
    return std::make_unique<Kernel>(context_, function, info);
  }

  void* global(const GlobalInfo& info) override {
    const Current current(context_);
    hipDeviceptr_t address = nullptr;
    std::size_t size = 0;
    context_.api.check(context_.api.module_get_global(&address, &size, handle_, info.name.c_str()),
                       formatted("find global {}", in_quotes(info.name)));
    return address;
  }

private:
  Context& context_;
  CodeObject code_;
  hipModule_t handle_ = nullptr;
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
            .compute_units = attribute(hipDeviceAttributeMultiprocessorCount),
            .lds_bytes = attribute(hipDeviceAttributeMaxSharedMemoryPerBlock)};
  }

  void* allocate(std::size_t size) override {
    context_.collect();
    const Current current(context_);
    void* data = nullptr;
    api_.check(api_.allocate(&data, size),
               formatted("allocate {} bytes on HIP device {}", size, context_.ordinal));
    return data;
  }

  void release(void* data, std::size_t /*size*/) noexcept override {
    context_.retire({.memory = data});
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
    return std::make_unique<Stream>(context_, handle, false);
  }

  std::unique_ptr<backend::Module> load(const Program& program) override {
    context_.collect();
    return std::make_unique<Module>(context_, program.code);
  }

  void synchronize() override {
    const Current current(context_);
    api_.check(api_.device_synchronize(), "wait for the HIP device");
    context_.collect();
  }

private:
  [[nodiscard]] unsigned attribute(hipDeviceAttribute_t which) const {
    int value = 0;
    api_.check(api_.device_get_attribute(&value, which, context_.ordinal),
               "read the HIP device's limits");
    return static_cast<unsigned>(value);
  }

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
  }

  [[nodiscard]] unsigned device_count() const override { return static_cast<unsigned>(count_); }
  [[nodiscard]] std::string why_no_device() const override {
    return formatted("{} reports {}", api_.path, answer_);
  }
  std::unique_ptr<backend::Device> open(unsigned ordinal, const Log& log) override {
    return std::make_unique<Device>(api_, static_cast<int>(ordinal), count_ > 1, log);
  }

private:
  Api api_;
  int count_ = 0;
  std::string answer_ = "no GPU";
};

}  // namespace
}  // namespace wavejit::hip

namespace wavejit::backend {

std::unique_ptr<GpuRuntime> start_hip(const SharedLibrary& library) {
  return std::make_unique<hip::Runtime>(library);
}

}  // namespace wavejit::backend
