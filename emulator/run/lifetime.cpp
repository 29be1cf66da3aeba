#include "emulator/run/lifetime.h"

#include "target/lifetime_kernels.h"

namespace wavejit::emulator {
namespace {

class LiveModule final : public backend::Module {
public:
  LiveModule(std::unique_ptr<EmulatedModule> module, backend::Stream& stream)
      : module_(std::move(module)), stream_(stream) {
    module_->run_lifetime_kernel(constructors_kernel, stream_, /*quiet=*/false);
  }
  ~LiveModule() override {
    try {
      module_->run_lifetime_kernel(destructors_kernel, stream_, /*quiet=*/false);
    } catch (const std::exception&) {
      // There is no caller to tell.
    }
  }

  std::unique_ptr<backend::Kernel> kernel(const KernelInfo& info) override {
    return module_->kernel(info);
  }
  void* global(const GlobalInfo& info) override { return module_->global(info); }

private:
  std::unique_ptr<EmulatedModule> module_;
  backend::Stream& stream_;
};

}  // namespace

void launch_alone(backend::Kernel& kernel, backend::Stream& stream, bool quiet) {
  kernel.launch({.grid = {1, 1, 1}, .block = {1, 1, 1}, .quiet = quiet}, stream);
}

std::unique_ptr<backend::Module> bring_to_life(std::unique_ptr<EmulatedModule> module,
                                               backend::Stream& stream) {
  return std::make_unique<LiveModule>(std::move(module), stream);
}

}  // namespace wavejit::emulator
