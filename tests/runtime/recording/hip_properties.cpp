// The one HIP call whose struct changed. Built for ROCm 5, and again as ROCm 6 and later have it.

#include "tests/runtime/recording/core.h"

#include <hip/hip_runtime_api.h>

namespace {

hipError_t describe(void* properties, int gpu, std::size_t size, std::size_t arch_offset) {
  const wavejit::recording::Call scope("hipGetDeviceProperties");
  auto* bytes = static_cast<char*>(properties);
  const auto put = [&](std::size_t offset, const std::string& text) {
    std::memcpy(bytes + offset, text.c_str(), text.size() + 1);
  };
  std::memset(bytes, 0x7f, size);
  put(0, "Recorded GPU " + std::to_string(gpu));
  put(arch_offset, wavejit::recording::recorder().gpus.at(gpu));
  return hipSuccess;
}

}  // namespace

// The header knows only one of the two structs, so these take their names from labels.
hipError_t old_properties(void*, int) __asm__("hipGetDeviceProperties");
hipError_t new_properties(void*, int) __asm__("hipGetDevicePropertiesR0600");

hipError_t old_properties(void* properties, int gpu) {
#if RECORDED_ROCM_VERSION >= 6
  wavejit::recording::violation("the old hipGetDeviceProperties was used beside the new");
#endif
  return describe(properties, gpu, 792, 396);
}

#if RECORDED_ROCM_VERSION >= 6
hipError_t new_properties(void* properties, int gpu) {
  return describe(properties, gpu, 1472, 1160);
}
#endif
