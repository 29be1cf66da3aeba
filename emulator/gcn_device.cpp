// The gcn device, which executes a kernel's machine code on the host.
#include "emulator/isa/module.h"
#include "emulator/run/device.h"
#include "emulator/verified_module.h"

namespace wavejit::emulator {
namespace {

class GcnDevice final : public Device {
public:
  GcnDevice(const DeviceOptions& options, Log log)
      : Device(DeviceKind::gcn, "GCN emulator", options), verifies_(options.verify),
        optimised_(options.run_optimized), log_(std::move(log)) {}

  [[nodiscard]] bool needs_ir() const override { return verifies_; }
  std::unique_ptr<EmulatedModule> make_module(const Program& program) override {
    return verifies_ ? load_verified(host(), program, optimised_, log_)
                     : isa::load_machine_code(host(), program.code);
  }

private:
  bool verifies_;
  bool optimised_;
  Log log_;
};

}  // namespace
}  // namespace wavejit::emulator

std::unique_ptr<wavejit::backend::Device>
wavejit::backend::open_gcn_device(const DeviceOptions& options, const Log& log) {
  return std::make_unique<emulator::GcnDevice>(options, log);
}
