#pragma once

#include "runtime/backend.h"
#include "runtime/hip/context.h"

namespace wavejit::hip {

class Kernel final : public backend::Kernel {
public:
  Kernel(const Context& context, hipModule_t module, hipFunction_t function, const KernelInfo& info,
         std::string arch)
      : context_(context), module_(module), function_(function), info_(info),
        arch_(std::move(arch)) {}

  void launch(const backend::Dispatch& dispatch, backend::Stream& stream) override;
  void check(const backend::Dispatch& dispatch) const override;
  void* native_handle() override { return function_; }
  void* native_module() override { return module_; }
  [[nodiscard]] std::uint32_t dynamic_lds_start() const override { return info_.lds_bytes; }
  [[nodiscard]] std::uint64_t resident_workgroups(std::uint32_t block_size,
                                                  std::uint32_t shared_bytes) const override;

private:
  void provide_stack(std::uint32_t dynamic_bytes) const;
  hipError_t launch_plainly(const backend::Dispatch& dispatch, hipStream_t stream) const;
  hipError_t launch_cooperatively(const backend::Dispatch& dispatch, hipStream_t stream) const;

  const Context& context_;
  hipModule_t module_;
  hipFunction_t function_;
  const KernelInfo& info_;
  std::string arch_;
};

}  // namespace wavejit::hip
