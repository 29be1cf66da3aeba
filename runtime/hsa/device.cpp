#include "runtime/gpu_runtime.h"
#include "runtime/hsa/module.h"
#include "runtime/hsa/stream.h"
#include "support/text.h"

namespace wavejit::hsa {
namespace {

class Device final : public backend::Device {
public:
  explicit Device(Agent agent)
      : agent_(std::move(agent)), queues_(agent_), default_stream_(agent_, queues_) {}

  [[nodiscard]] DeviceInfo info() const override { return agent_.info; }

  void* allocate(std::size_t size) override { return agent_.allocate(size); }

  void release(void* data, std::size_t /*size*/) noexcept override {
    if (queues_.wait_until_idle()) agent_.api->amd_memory_pool_free(data);
  }

  void* allocate_pinned(std::size_t size) override { return agent_.allocate_pinned(size); }
  void release_pinned(void* data) noexcept override { release(data, 0); }

  backend::Stream& default_stream() override { return default_stream_; }
  std::unique_ptr<backend::Stream> create_stream() override {
    return std::make_unique<Stream>(agent_, queues_);
  }

  std::unique_ptr<backend::Module> load(const Program& program) override {
    return load_module(agent_, queues_, program.code);
  }

  void synchronize() override { queues_.synchronize(); }

private:
  Agent agent_;
  QueuePool queues_;
  Stream default_stream_;
};

class Runtime final : public backend::GpuRuntime {
public:
  explicit Runtime(const SharedLibrary& library) : api_(std::make_shared<const Api>(library)) {
    if (api_->started == HSA_STATUS_SUCCESS) gpus_ = visible_gpus(*api_);
  }

  [[nodiscard]] unsigned device_count() const override { return gpus_.size(); }
  [[nodiscard]] bool has_failed() const override { return api_->started != HSA_STATUS_SUCCESS; }

  [[nodiscard]] std::string why_no_device() const override {
    if (api_->started == HSA_STATUS_SUCCESS) return formatted("{} reports no GPU", api_->path);
    return formatted("{} cannot start ({}). Is the amdgpu driver loaded, and may this user open "
                     "/dev/kfd?",
                     api_->path, api_->explain(api_->started));
  }

  std::unique_ptr<backend::Device> open(unsigned ordinal, const Log& /*log*/) override {
    return std::make_unique<Device>(Agent(api_, gpus_[ordinal], ordinal));
  }

private:
  std::shared_ptr<const Api> api_;
  std::vector<hsa_agent_t> gpus_;
};

}  // namespace
}  // namespace wavejit::hsa

namespace wavejit::backend {

std::unique_ptr<GpuRuntime> start_hsa(const SharedLibrary& library) {
  return std::make_unique<hsa::Runtime>(library);
}

}  // namespace wavejit::backend
