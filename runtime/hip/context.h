#pragma once

#include "runtime/hip/api.h"
#include "support/log.h"

#include <wavejit/code_object.h>

#include <mutex>
#include <optional>
#include <set>
#include <vector>

namespace wavejit::hip {

/// What all objects on one GPU share. Thread-safe.
class Context {
public:
  Context(Api api, int ordinal, bool several_gpus, Log log);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// Makes the GPU current on this thread for one scope, then gives the caller's back.
  class Current {
  public:
    explicit Current(const Context& context) : context_(context) {
      if (context.several_gpus_) enter();
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() {
      if (previous_) context_.warn_on_failure(context_.api.set_device(*previous_), "hipSetDevice");
    }

  private:
    void enter();
    const Context& context_;
    std::optional<int> previous_;
  };

  void warn_on_failure(hipError_t error, std::string_view call) const noexcept;

  /// Streams are watched for capture, during which HIP refuses to wait, free or unload.
  void watch(hipStream_t stream);
  void unwatch(hipStream_t stream) noexcept;
  [[nodiscard]] bool is_capturing(hipStream_t stream) const;

  /// Memory to free, or a module to unload.
  struct Retired {
    void* memory = nullptr;
    bool is_pinned = false;
    hipModule_t module = nullptr;
    std::optional<CodeObject> image{};  ///< HIP reads it in place for as long as the module lives.
  };
  /// Releases it once the GPU is idle, or after a capture that is under way.
  void retire(Retired retired) noexcept;
  /// Releases what a capture held back, if that has ended.
  void collect() noexcept;

  [[nodiscard]] unsigned attribute(hipDeviceAttribute_t which) const;
  /// Throws `DeviceError`.
  [[nodiscard]] void* allocate(std::size_t size);

  const Api api;
  const int ordinal;

private:
  [[nodiscard]] bool is_any_capturing();
  /// Returns false if a capture stands in the way.
  [[nodiscard]] bool went_through(hipError_t error, std::string_view call) const;
  void release(std::vector<Retired>& batch);

  bool several_gpus_;
  Log log_;
  std::mutex mutex_;
  std::multiset<hipStream_t> streams_;
  std::vector<Retired> retired_;
};

}  // namespace wavejit::hip
