// The CPU device, which runs a kernel's IR as host code.
#include "emulator/ir_module.h"
#include "emulator/isa/module.h"
#include "emulator/run/device.h"

namespace wavejit::emulator {
namespace {

class CpuDevice final : public Device {
public:
  explicit CpuDevice(const DeviceOptions& options)
      : Device(DeviceKind::cpu, "CPU", options), optimised_(options.run_optimized) {}

  [[nodiscard]] bool needs_ir() const override { return true; }
  std::unique_ptr<EmulatedModule> make_module(const Program& program) override {
    Translation translation = translate_program(host(), program, {.optimised = optimised_});
    if (!translation.plan.assembly.empty()) return isa::load_machine_code(host(), program.code);
    return load_ir(host(), program, std::move(translation));
  }

private:
  bool optimised_;
};

}  // namespace
}  // namespace wavejit::emulator

std::unique_ptr<wavejit::backend::Device>
wavejit::backend::open_cpu_device(const DeviceOptions& options, const Log&) {
  return std::make_unique<emulator::CpuDevice>(options);
}
