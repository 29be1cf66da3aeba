#include "emulator/run/device.h"

#include "support/cores.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <cstring>

namespace wavejit::emulator {
namespace {

class Event final : public backend::Event {
public:
  bool ready() override { return true; }
  void synchronize() override {}
  std::chrono::duration<double, std::milli> since(backend::Event& start) override {
    return time_ - static_cast<Event&>(start).time_;
  }

private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

void* allocate_on(Host& host, std::size_t size) {
  void* data = host.allocations.allocate(size);
  if (!data)
    throw DeviceError(formatted("the device is out of memory: cannot allocate {} bytes", size));
  return data;
}

class Stream final : public backend::Stream {
public:
  explicit Stream(Host& host) : host_(host) {}

  void copy(void* destination, const void* source, std::size_t size, backend::Direction) override {
    std::memmove(destination, source, size);
  }
  void fill(void* destination, std::uint8_t byte, std::size_t size) override {
    std::memset(destination, byte, size);
  }
  std::unique_ptr<backend::Event> record() override { return std::make_unique<Event>(); }
  void wait(backend::Event&) override {}
  void synchronize() override {}
  void* allocate(std::size_t size) override { return allocate_on(host_, size); }
  void release(void* data) noexcept override { host_.allocations.release(data); }

private:
  Host& host_;
};

}  // namespace

Device::Device(DeviceKind kind, std::string name, const DeviceOptions& options)
    : host_{.bounds = options.check != false,
            .check = options.check == true || options.races,
            .races = options.races,
            .rough = options.rough,
            .threads = usable_cores(),
            .print = options.print,
            .profile = options.profile ? std::make_unique<ProfileSink>() : nullptr},
      info_{.kind = kind,
            .name = std::move(name),
            .arch = options.arch,
            .compute_units = host_.threads,
            .host_memory = true},
      stream_(std::make_unique<Stream>(host_)) {}

void* Device::allocate(std::size_t size) { return allocate_on(host_, size); }

std::shared_ptr<void> Device::adopt(void* data, std::size_t size) {
  return host_.allocations.adopt(data, size);
}

std::unique_ptr<backend::Module> Device::load(const Program& program) {
  return bring_to_life(make_module(program), *stream_);
}

std::optional<Profile> Device::take_profile() {
  return host_.profile ? std::optional(host_.profile->take()) : std::nullopt;
}

std::unique_ptr<backend::Stream> Device::create_stream() { return std::make_unique<Stream>(host_); }

}  // namespace wavejit::emulator
