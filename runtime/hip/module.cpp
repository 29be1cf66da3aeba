#include "runtime/hip/module.h"

#include "code_object/runtime_view.h"
#include "runtime/hip/kernel.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>

namespace wavejit::hip {
namespace {

using Current = Context::Current;

bool has_kind(const std::vector<ArgumentInfo>& arguments, std::string_view kind) {
  return std::ranges::find(arguments, kind, &ArgumentInfo::kind) != arguments.end();
}

CodeObject as_hip_needs(const CodeObject& code) {
  const bool has_lds_pointers = std::ranges::any_of(code.kernels(), [](const KernelInfo& kernel) {
    return has_kind(kernel.arguments, "dynamic_shared_pointer");
  });
  return has_lds_pointers ? CodeObject::from_bytes(with_lds_pointers_by_value(code)) : code;
}

class Module final : public backend::Module {
public:
  Module(Context& context, CodeObject code) : context_(context), code_(std::move(code)) {
    const Current current(context);
    const hipError_t error = context.api.module_load_data(&handle_, code_.bytes().data());
    if (error == hipSuccess) return;
    const unsigned version = code_.code_object_version();
    throw DeviceError(formatted(
        "cannot load code for {} on HIP device {}: {}{}", code_.arch(), context.ordinal,
        context.api.explain(error),
        version > 4 && error != hipErrorOutOfMemory
            ? formatted(". An older ROCm may need a code object version below {}.", version)
            : ""));
  }
  ~Module() override { context_.retire({.module = handle_, .image = std::move(code_)}); }

  std::unique_ptr<backend::Kernel> kernel(const KernelInfo& info) override {
    if (has_kind(info.hidden_arguments, "hidden_printf_buffer")) require_printing(info);
    // HIP aborts here under another current device, or for a name with no metadata.
    const Current current(context_);
    hipFunction_t function = nullptr;
    context_.api.check(context_.api.module_get_function(&function, handle_, info.name.c_str()),
                       formatted("find kernel {}", in_quotes(info.name)));
    return std::make_unique<Kernel>(context_, handle_, function, info, code_.arch());
  }

  void* global(const GlobalInfo& info) override {
    const Current current(context_);
    hipDeviceptr_t address = nullptr;
    std::size_t size = 0;
    context_.api.check(context_.api.module_get_global(&address, &size, handle_, info.name.c_str()),
                       formatted("find global {}", in_quotes(info.name)));
    return address;
  }

private:
  void require_printing(const KernelInfo& kernel) const {
    const auto refuse = [&](std::string_view cause) {
      throw DeviceError(formatted("kernel {} calls printf, {}", in_quotes(kernel.name), cause),
                        kernel.name);
    };
    if (has_opencl_printf_records(code_))
      refuse("with OpenCL's records, which HIP does not print. Compile it again from IR that still "
             "calls printf.");
    constexpr int first_that_prints = 50'700'000;
    int version = first_that_prints;
    if (context_.api.get_version != nullptr)
      context_.api.check(context_.api.get_version(&version), "read HIP's version");
    if (version < first_that_prints) refuse("which needs the HIP of ROCm 5.7 or later.");
  }

  Context& context_;
  CodeObject code_;
  hipModule_t handle_ = nullptr;
};

}  // namespace

std::unique_ptr<backend::Module> load_module(Context& context, const CodeObject& code) {
  return std::make_unique<Module>(context, as_hip_needs(code));
}

}  // namespace wavejit::hip
