// A HIP library with no GPU behind it. Where the real one would abort, or corrupt memory, this
// one notes a violation.

#include "tests/runtime/recording/core.h"

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <deque>
#include <list>
#include <memory>

namespace recording = wavejit::recording;
using recording::recorder;
using recording::violation;

namespace {

struct Queue {
  int gpu = 0;
  bool blocking = true;
  bool capturing = false;
  std::deque<std::function<void()>> work;

  void step() {
    const auto next = std::move(work.front());
    work.pop_front();
    next();
  }
  void drain() {
    while (!work.empty()) step();
  }
};

struct Moment {
  std::shared_ptr<Queue> queue;
  std::uint64_t time_ns = 0;  ///< 0 until it has come.

  void await() const {
    while (time_ns == 0) queue->step();
  }
};

}  // namespace

struct ihipEvent_t {
  int gpu = 0;
  std::shared_ptr<Moment> moment;
};
struct ihipModuleSymbol_t {
  recording::Image& image;
  const recording::KernelRecord& kernel;
};
struct ihipModule_t {
  ihipModule_t(const char* elf, int gpu) : image(elf, gpu) {}
  recording::Image image;
  std::list<ihipModuleSymbol_t> functions;
};

namespace {

constexpr int lds_bytes = 65536;
constexpr int most_modules = 512;

thread_local int current_gpu = 0;
thread_local hipError_t last_error = hipSuccess;
std::map<const void*, std::shared_ptr<Queue>> streams;
std::map<int, std::shared_ptr<Queue>> null_streams;

/// Runs one call. As in HIP 7, its error stays until somebody asks for it.
template <class Body>
hipError_t call(const char* function, Body body) {
  const recording::Call scope(function);
  if (last_error != hipSuccess) violation(std::string("an error was left for ") + function);
  last_error = scope.injected != 0 ? static_cast<hipError_t>(scope.injected) : body();
  return last_error;
}

hipError_t broken(std::string rule) {
  violation(std::move(rule));
  return hipErrorInvalidValue;
}

bool is_gpu(int gpu) { return gpu >= 0 && gpu < std::ssize(recorder().gpus); }

const std::shared_ptr<Queue>& queue_of(hipStream_t stream) {
  if (stream == nullptr) {
    auto& queue = null_streams[current_gpu];
    if (!queue) queue = std::make_shared<Queue>(Queue{current_gpu});
    return queue;
  }
  return streams.at(stream);  // a stale handle ends the test, as it would a real program
}

/// A call that a capture forbids also ruins that capture.
bool breaks_capture() {
  const bool capturing =
      std::ranges::any_of(streams, [](const auto& entry) { return entry.second->capturing; });
  recorder().broken_captures += capturing ? 1 : 0;
  return capturing;
}

void drain_gpu() {
  queue_of(nullptr)->drain();
  for (const auto& [handle, queue] : streams)
    if (queue->gpu == current_gpu) queue->drain();
}

hipError_t enqueue_transfer(hipStream_t stream, std::vector<const void*> device_ranges,
                            std::size_t size, std::function<void()> transfer) {
  queue_of(stream)->work.emplace_back(
      [ranges = std::move(device_ranges), size, transfer = std::move(transfer)] {
        if (std::ranges::all_of(ranges,
                                [&](auto* data) { return recording::allocation_of(data, size); }))
          transfer();
        else
          violation("a copy or fill reached outside device memory");
      });
  return hipSuccess;
}

/// The first entry for this GPU, from a table that must lie in the first page.
const char* bundle_entry(const char* bundle) {
  const char* cursor = bundle + 24;
  const auto next = [&] {
    std::uint64_t value = 0;
    std::memcpy(&value, std::exchange(cursor, cursor + sizeof value), sizeof value);
    return value;
  };
  for (std::uint64_t count = next(); count > 0; --count) {
    const std::uint64_t offset = next();
    next();
    const std::uint64_t length = next();
    const std::string_view id(std::exchange(cursor, cursor + length), length);
    if (cursor > bundle + 4096) return nullptr;
    constexpr std::string_view prefix = "hipv4-amdgcn-amd-amdhsa--";
    if (id.starts_with(prefix) && recording::Image::fits(id.substr(prefix.size()), current_gpu))
      return bundle + offset;
  }
  return nullptr;
}

hipError_t check_shape(const recording::Launch& launch, const recording::KernelRecord& kernel) {
  std::uint64_t work_items = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t side = std::uint64_t{launch.grid[axis]} * launch.block[axis];
    if (side == 0 || side >> 32U != 0) return broken("a grid was empty or too large");
    work_items *= launch.block[axis];
  }
  if (kernel.lds + launch.dynamic_lds > lds_bytes) return broken("a launch took too much LDS");
  if (work_items <= kernel.max_block) return hipSuccess;
  violation("a block was too large");
  return hipErrorLaunchFailure;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

const char* hipGetErrorName(hipError_t error) {
  switch (error) {
  case hipErrorOutOfMemory: return "hipErrorOutOfMemory";
  case hipErrorNoDevice: return "hipErrorNoDevice";
  case hipErrorNoBinaryForGpu: return "hipErrorNoBinaryForGpu";
  case hipErrorLaunchFailure: return "hipErrorLaunchFailure";
  default: return "hipErrorUnknown";
  }
}

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }

hipError_t hipGetDeviceCount(int* count) {
  return call(__func__, [&] {
    *count = static_cast<int>(recorder().gpus.size());
    return *count > 0 ? hipSuccess : hipErrorNoDevice;
  });
}

hipError_t hipGetDevice(int* gpu) {
  *gpu = current_gpu;
  return hipSuccess;
}

hipError_t hipSetDevice(int gpu) {
  return call(__func__, [&] {
    if (!is_gpu(gpu)) return hipErrorInvalidDevice;
    current_gpu = gpu;
    return hipSuccess;
  });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int gpu) {
  return call(__func__, [&] {
    *value = attribute == hipDeviceAttributeMaxSharedMemoryPerBlock ? lds_bytes
             : attribute == hipDeviceAttributeMultiprocessorCount   ? 104
                                                                    : -1;
    return is_gpu(gpu) ? hipSuccess : hipErrorInvalidDevice;
  });
}

hipError_t hipDeviceSynchronize() {
  return call(__func__, [] {
    if (breaks_capture()) return hipErrorStreamCaptureUnsupported;
    drain_gpu();
    return hipSuccess;
  });
}

hipError_t hipMalloc(void** data, size_t size) {
  return call(__func__, [&] {
    *data = recording::allocate(size, current_gpu);
    return *data != nullptr ? hipSuccess : hipErrorOutOfMemory;
  });
}

hipError_t hipFree(void* data) {
  return call(__func__, [&] {
    if (breaks_capture()) return hipErrorStreamCaptureUnsupported;
    drain_gpu();
    return recording::release(data) ? hipSuccess : broken("hipFree was given a stray pointer");
  });
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream) {
  return call(__func__, [&] {
    std::vector<const void*> ranges;
    if (kind != hipMemcpyDeviceToHost) ranges.push_back(to);
    if (kind != hipMemcpyHostToDevice) ranges.push_back(from);
    return enqueue_transfer(stream, ranges, size, [=] { std::memcpy(to, from, size); });
  });
}

hipError_t hipMemsetAsync(void* to, int value, size_t size, hipStream_t stream) {
  return call(__func__, [&] {
    return enqueue_transfer(stream, {to}, size, [=] { std::memset(to, value, size); });
  });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return call(__func__, [&] {
    const auto queue = std::make_shared<Queue>(Queue{current_gpu, flags != hipStreamNonBlocking});
    *stream = reinterpret_cast<hipStream_t>(queue.get());
    streams[*stream] = queue;
    ++recorder().live["stream"];
    return hipSuccess;
  });
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return call(__func__, [&] {
    queue_of(stream)->drain();
    streams.erase(stream);
    --recorder().live["stream"];
    return hipSuccess;
  });
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return call(__func__, [&] {
    queue_of(stream)->drain();
    return hipSuccess;
  });
}

int hipGetStreamDeviceId(hipStream_t stream) {
  const recording::Call scope(__func__);
  return streams.contains(stream) ? streams[stream]->gpu : -1;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return call(__func__, [&] {
    queue_of(stream)->capturing = true;
    return hipSuccess;
  });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* /*graph*/) {
  return call(__func__, [&] {
    queue_of(stream)->capturing = false;
    return hipSuccess;
  });
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return call(__func__, [&] {
    for (const auto& [handle, queue] : streams)
      if (stream == nullptr && queue->blocking && queue->capturing)
        return hipErrorStreamCaptureImplicit;
    *status =
        queue_of(stream)->capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
    return hipSuccess;
  });
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/) {
  return call(__func__, [&] {
    queue_of(stream)->work.emplace_back([moment = event->moment] { moment->await(); });
    return hipSuccess;
  });
}

hipError_t hipEventCreate(hipEvent_t* event) {
  return call(__func__, [&] {
    *event = new ihipEvent_t{current_gpu};
    ++recorder().live["event"];
    return hipSuccess;
  });
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return call(__func__, [&] {
    delete event;
    --recorder().live["event"];
    return hipSuccess;
  });
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return call(__func__, [&] {
    const auto& queue = queue_of(stream);
    if (queue->gpu != event->gpu) return broken("an event was recorded on another GPU's stream");
    event->moment = std::make_shared<Moment>(Moment{queue});
    queue->work.emplace_back([moment = event->moment] { moment->time_ns = recording::now_ns(); });
    return hipSuccess;
  });
}

hipError_t hipEventQuery(hipEvent_t event) {
  return call(__func__, [&] {
    if (event->moment->time_ns != 0) return hipSuccess;
    event->moment->queue->step();  // so that polling ends
    return hipErrorNotReady;
  });
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  return call(__func__, [&] {
    event->moment->await();
    return hipSuccess;
  });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return call(__func__, [&] {
    if (start->moment->time_ns == 0 || stop->moment->time_ns == 0) return hipErrorNotReady;
    const auto elapsed = static_cast<std::int64_t>(stop->moment->time_ns - start->moment->time_ns);
    *milliseconds = static_cast<float>(elapsed) / 1e6F;
    return hipSuccess;
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return call(__func__, [&] {
    const auto* elf = static_cast<const char*>(image);
    if (std::strncmp(elf, "__CLANG_OFFLOAD_BUNDLE__", 24) == 0) elf = bundle_entry(elf);
    if (elf == nullptr || recorder().live["module"] >= most_modules) return hipErrorNoBinaryForGpu;
    if (std::strncmp(elf, "\177ELF", 4) != 0) return broken("an image was not checked");
    auto loaded = std::make_unique<ihipModule_t>(elf, current_gpu);
    if (!recording::Image::fits(loaded->image.arch, current_gpu)) return hipErrorNoBinaryForGpu;
    recorder().loaded_archs.push_back(loaded->image.arch);
    *module = loaded.release();
    return hipSuccess;
  });
}

hipError_t hipModuleUnload(hipModule_t module) {
  return call(__func__, [&] {
    if (breaks_capture()) return hipErrorStreamCaptureUnsupported;
    if (module->image.launches_in_flight > 0) return broken("a module in use was unloaded");
    module->image.check_source();
    delete module;
    return hipSuccess;
  });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return call(__func__, [&] {
    recording::Image& image = module->image;
    image.check_source();
    const auto found = image.kernels.find(name);
    if (found == image.kernels.end()) return broken("HIP aborts on a name with no metadata");
    if (image.gpu != current_gpu) return broken("HIP aborts under another current device");
    *function = &module->functions.emplace_back(ihipModuleSymbol_t{image, found->second});
    return hipSuccess;
  });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* data, size_t* size, hipModule_t module,
                              const char* name) {
  return call(__func__, [&] {
    if (module->image.gpu != current_gpu) return broken("HIP aborts under another current device");
    if (!module->image.globals.contains(name)) return hipErrorNotFound;
    *data = module->image.globals[name];
    *size = recording::allocation_of(*data)->size;
    return hipSuccess;
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void** parameters, void** extra) {
  return call(__func__, [&] {
    const recording::KernelRecord& kernel = function->kernel;
    Queue& queue = *queue_of(stream);
    if (queue.gpu != function->image.gpu || queue.gpu != current_gpu)
      return broken("a kernel was launched on another GPU than its own");
    if (parameters != nullptr ||
        (extra != nullptr &&
         (extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
          extra[4] != HIP_LAUNCH_PARAM_END)))
      return broken("a launch's `extra` was malformed");
    if ((extra != nullptr ? *static_cast<std::size_t*>(extra[3]) : 0) != kernel.explicit_bytes)
      return broken("a launch's buffer was not exactly the explicit arguments");
    const char* block = extra != nullptr ? static_cast<const char*>(extra[1]) : "";

    recording::Launch launch{.stream = stream,
                             .grid = {grid_x, grid_y, grid_z},
                             .block = {block_x, block_y, block_z},
                             .dynamic_lds = shared_bytes};
    if (const hipError_t error = check_shape(launch, kernel); error != hipSuccess) return error;
    if (recorder().queue_launches) {
      const recording::Flight flight(std::move(launch), function->image, kernel, block);
      queue.work.emplace_back([flight] { flight.complete(); });
    } else {
      static std::string copy;
      copy.assign(block, kernel.explicit_bytes);
      ++recorder().completed_launches;
    }
    return hipSuccess;
  });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
