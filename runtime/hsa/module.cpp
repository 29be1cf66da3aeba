#include "runtime/hsa/module.h"

#include "runtime/hsa/kernel.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>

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
  Module(const Agent& agent, const QueuePool& queues, Stream& stream, CodeObject code, Log log)
      : agent_(agent), api_(*agent.api), queues_(queues), stream_(stream), log_(std::move(log)),
        code_(std::move(code)), reader_(api_.code_object_reader_destroy),
        executable_(api_.executable_destroy) {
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
    run_if_present("amdgcn.device.init");
  }

  ~Module() override {
    if (!queues_.wait_until_idle()) {
      executable_.handle = {};  // both are left for the runtime's shutdown
      reader_.handle = {};
      return;
    }
    try {
      run_if_present("amdgcn.device.fini");
    } catch (const Error& error) {
      log_.warn("a module's destructors did not run: {}", error.what());
    }
  }

  std::unique_ptr<backend::Kernel> kernel(const KernelInfo& info) override {
    const std::uint64_t object =
        symbol_address(info.name + ".kd", HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT);
    return std::make_unique<Kernel>(agent_, queues_, info, object);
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

  /// LLVM gathers global constructors and destructors into two kernels, which HIP would run.
  void run_if_present(std::string_view name) {
    const auto found = std::ranges::find(code_.kernels(), name, &KernelInfo::name);
    if (found == code_.kernels().end()) return;
    const auto once = kernel(*found);
    once->launch({.grid = {1, 1, 1}, .block = {1, 1, 1}}, stream_);
    stream_.synchronize();
  }

  const Agent& agent_;
  const Api& api_;
  const QueuePool& queues_;
  Stream& stream_;
  Log log_;
  CodeObject code_;  // the reader points into it, and must outlive the executable
  Owned<hsa_code_object_reader_t> reader_;
  Owned<hsa_executable_t> executable_;
};

}  // namespace

std::unique_ptr<backend::Module> load_module(const Agent& agent, const QueuePool& queues,
                                             Stream& stream, const CodeObject& code,
                                             const Log& log) {
  return std::make_unique<Module>(agent, queues, stream, code, log);
}

}  // namespace wavejit::hsa
