// A HIP library with no GPU behind it. Where the real one would abort, or corrupt memory, this
// one notes a violation.

#include "tests/runtime/recording/hip_shared.h"

#include <algorithm>

namespace wavejit::recording {

struct Moment {
  Queue* queue;               ///< It is drained before it goes.
  std::uint64_t time_ns = 0;  ///< 0 until it has come.
  bool is_captured = false;

  void await() const {
    while (time_ns == 0) queue->step();
  }
};

}  // namespace wavejit::recording

struct ihipEvent_t {
  int gpu = 0;
  std::shared_ptr<wavejit::recording::Moment> moment;
};

// The functions have C linkage, so the namespace does not show in their names.
namespace wavejit::recording {
namespace {

std::map<const void*, std::shared_ptr<Queue>> streams;
std::map<int, std::shared_ptr<Queue>> null_streams;

constexpr std::uint64_t pinned_pool = 1000;

bool is_pinned(const void* data) {
  const Allocation* memory = allocation_of(data);
  return memory != nullptr && memory->pool == pinned_pool;
}

bool is_gpu(int gpu) { return gpu >= 0 && gpu < std::ssize(recorder().gpus); }

void drain_gpu() {
  queue_of(nullptr)->drain();
  for (const auto& [handle, queue] : streams)
    if (queue->gpu == current_gpu) queue->drain();
}

hipError_t enqueue_transfer(hipStream_t stream, std::vector<const void*> device_ranges,
                            std::size_t size, std::function<void()> transfer) {
  queue_of(stream)->work.emplace_back(
      [ranges = std::move(device_ranges), size, transfer = std::move(transfer)] {
        if (std::ranges::all_of(ranges, [&](auto* data) { return allocation_of(data, size); }))
          transfer();
        else
          violation("a copy or fill reached outside device memory");
      });
  return hipSuccess;
}

}  // namespace

const std::shared_ptr<Queue>& queue_of(hipStream_t stream) {
  if (stream == nullptr) {
    auto& queue = null_streams[current_gpu];
    if (!queue) queue = std::make_shared<Queue>(Queue{current_gpu});
    return queue;
  }
  return streams.at(stream);  // a stale handle ends the test, as it would a real program
}

bool breaks_capture() {
  const bool capturing =
      std::ranges::any_of(streams, [](const auto& entry) { return entry.second->capturing; });
  recorder().broken_captures += capturing ? 1 : 0;
  return capturing;
}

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
    switch (attribute) {
    case hipDeviceAttributeMaxSharedMemoryPerBlock: *value = lds_bytes; break;
    case hipDeviceAttributeMultiprocessorCount: *value = compute_units; break;
    case hipDeviceAttributeCooperativeLaunch:
    case hipDeviceAttributeMemoryPoolsSupported: *value = 1; break;
    default: *value = -1;
    }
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
    *data = allocate(size, current_gpu);
    return *data != nullptr ? hipSuccess : hipErrorOutOfMemory;
  });
}

hipError_t hipFree(void* data) {
  return call(__func__, [&] {
    if (breaks_capture()) return hipErrorStreamCaptureUnsupported;
    drain_gpu();
    return !is_pinned(data) && release(data) ? hipSuccess
                                             : broken("hipFree was given a stray pointer");
  });
}

hipError_t hipHostMalloc(void** data, size_t size, unsigned /*flags*/) {
  return call(__func__, [&] {
    *data = allocate(size, pinned_pool);
    return *data != nullptr ? hipSuccess : hipErrorOutOfMemory;
  });
}

hipError_t hipHostFree(void* data) {
  return call(__func__, [&] {
    if (breaks_capture()) return hipErrorStreamCaptureUnsupported;
    drain_gpu();
    return is_pinned(data) && release(data) ? hipSuccess
                                            : broken("hipHostFree was given a stray pointer");
  });
}

hipError_t hipMallocAsync(void** data, size_t size, hipStream_t stream) {
  return call(__func__, [&] {
    *data = allocate(size, queue_of(stream)->gpu);
    if (queue_of(stream)->capturing) queue_of(stream)->captured_memory.insert(*data);
    return *data != nullptr ? hipSuccess : hipErrorOutOfMemory;
  });
}

hipError_t hipFreeAsync(void* data, hipStream_t stream) {
  return call(__func__, [&] {
    Queue& queue = *queue_of(stream);
    if (queue.capturing && !queue.captured_memory.contains(data))
      return broken("a graph would free, at each replay, memory that it does not allocate");
    queue.work.emplace_back([data] {
      if (!release(data)) violation("hipFreeAsync was given a stray pointer");
    });
    if (queue.work.size() == 1) queue.step();
    return hipSuccess;
  });
}

hipError_t hipRuntimeGetVersion(int* version) {
  *version = recorder().hip_version;
  return hipSuccess;
}

// Old headers lack the limit on the stack, which is 0.
hipError_t get_limit(size_t*, int) __asm__("hipDeviceGetLimit");
hipError_t get_limit(size_t* value, int limit) {
  return call("hipDeviceGetLimit", [&] {
    *value = recorder().stack_limit;
    return limit == 0 ? hipSuccess : hipErrorUnsupportedLimit;
  });
}

hipError_t set_limit(int, size_t) __asm__("hipDeviceSetLimit");
hipError_t set_limit(int limit, size_t value) {
  return call("hipDeviceSetLimit", [&] {
    if (limit != 0 || value > 128 << 10) return broken("a limit was out of range");
    recorder().stack_limit = value;
    return hipSuccess;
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
    if (queue_of(stream)->capturing) return broken("a capturing stream was waited for");
    queue_of(stream)->drain();
    return hipSuccess;
  });
}

int hipGetStreamDeviceId(hipStream_t stream) {
  const Call scope(__func__);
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
    if (reinterpret_cast<std::uintptr_t>(stream) == 1)
      return broken("an event was recorded on the legacy stream");
    const auto& queue = queue_of(stream);
    if (queue->gpu != event->gpu) return broken("an event was recorded on another GPU's stream");
    event->moment = std::make_shared<Moment>(Moment{queue.get(), 0, queue->capturing});
    queue->work.emplace_back([moment = event->moment] { moment->time_ns = now_ns(); });
    return hipSuccess;
  });
}

hipError_t hipEventQuery(hipEvent_t event) {
  return call(__func__, [&] {
    if (event->moment->is_captured) return broken("a captured event was queried");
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
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace wavejit::recording
