#pragma once

#include "emulator/run/host.h"
#include "emulator/run/lifetime.h"
#include "runtime/backend.h"

namespace wavejit::emulator {

/// All of an emulated device but its modules. It finishes each piece of work before it returns.
class Device : public backend::Device {
public:
  Device(DeviceKind kind, std::string name, const DeviceOptions& options);

  [[nodiscard]] DeviceInfo info() const override { return info_; }

  void* allocate(std::size_t size) override;
  void release(void* data, std::size_t) noexcept override { host_.allocations.release(data); }
  void* allocate_pinned(std::size_t size) override { return allocate(size); }
  void release_pinned(void* data) noexcept override { release(data, 0); }
  std::shared_ptr<void> adopt(void* data, std::size_t size) override;

  /// Runs the module's constructors, and its destructors when it goes.
  std::unique_ptr<backend::Module> load(const Program& program) final;

  backend::Stream& default_stream() override { return *stream_; }
  std::unique_ptr<backend::Stream> create_stream() override;
  void synchronize() override {}
  std::optional<Profile> take_profile() override;

protected:
  Host& host() { return host_; }
  virtual std::unique_ptr<EmulatedModule> make_module(const Program& program) = 0;

private:
  Host host_;
  DeviceInfo info_;
  std::unique_ptr<backend::Stream> stream_;
};

}  // namespace wavejit::emulator
