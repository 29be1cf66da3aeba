#include "runtime/hsa/module.h"

#include "runtime/hsa/kernel.h"
#include "support/text.h"
#include "target/lifetime_kernels.h"

#include <wavejit/error.h>

namespace wavejit::hsa {
namespace {

/// Owns a handle that one call makes and another destroys.
template <class Handle>
struct Owned {
  explicit Owned(hsa_status_t (*destroy)(Handle)) : destroy(destroy) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle.handle != 0) destroy(handle);
  }

  hsa_status_t (*destroy)(Handle);
  Handle handle{};
};

class Module final : public backend::Module {
public:
  Module(const Agent& agent, const QueuePool& queues, CodeObject code)
      : agent_(agent), api_(*agent.api), queues_(queues), code_(std::move(code)),
        reader_(api_.code_object_reader_destroy), executable_(api_.executable_destroy) {
    const std::string action =
        formatted("load code for {} (code object version {}) on HSA device {}", code_.arch(),
                  code_.code_object_version(), agent.info.ordinal);
    const std::string_view image = code_.bytes();
    api_.check(
        api_.code_object_reader_create_from_memory(image.data(), image.size(), &reader_.handle),
        action);
    api_.check(api_.executable_create_alt(agent.profile, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                                          nullptr, &executable_.handle),
               action);
    api_.check(api_.executable_load_agent_code_object(executable_.handle, agent.handle,
                                                      reader_.handle, nullptr, nullptr),
               action);
    api_.check(api_.executable_freeze(executable_.handle, nullptr), action);
  }

  ~Module() override {
    if (queues_.wait_until_idle()) return;
    executable_.handle = {};  // both are left for the runtime's shutdown
    reader_.handle = {};
  }

  std::unique_ptr<backend::Kernel> kernel(const KernelInfo& info) override {
    const std::uint64_t object =
        symbol_address(info.name + ".kd", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT);
    return std::make_unique<Kernel>(agent_, queues_, info, executable_.handle, object);
  }

  void* global(const GlobalInfo& info) override {
    return reinterpret_cast<void*>(
        symbol_address(info.name, HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS));
  }

private:
  [[nodiscard]] std::uint64_t symbol_address(const std::string& name,
                                             hsa_executable_symbol_info_t attribute) const {
    const std::string action = formatted("find symbol {}", in_quotes(name));
    hsa_executable_symbol_t symbol{};
    api_.check(api_.executable_get_symbol_by_name(executable_.handle, name.c_str(), &agent_.handle,
                                                  &symbol),
               action);
    std::uint64_t address = 0;
    api_.check(api_.executable_symbol_get_info(symbol, attribute, &address), action);
    return address;
  }

  const Agent& agent_;
  const Api& api_;
  const QueuePool& queues_;
  CodeObject code_;  // the reader points into it, and must outlive the executable
  Owned<hsa_code_object_reader_t> reader_;
  Owned<hsa_executable_t> executable_;
};

}  // namespace

std::unique_ptr<backend::Module> load_module(const Agent& agent, const QueuePool& queues,
                                             const CodeObject& code) {
  // LLVM gathers them into these kernels, which call through pointers and so ask for hostcall.
  for (const KernelInfo& kernel : code.kernels())
    if (is_lifetime_kernel(kernel.name))
      throw DeviceError(formatted("the module has global constructors or destructors (kernel {}), "
                                  "which the HSA device does not run. Use the HIP device.",
                                  in_quotes(kernel.name)),
                        kernel.name);
  return std::make_unique<Module>(agent, queues, code);
}

}  // namespace wavejit::hsa
