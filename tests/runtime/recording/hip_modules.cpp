// The recording HIP library's module API.

#include "tests/runtime/recording/hip_shared.h"

#include <algorithm>
#include <list>

struct ihipModuleSymbol_t {
  wavejit::recording::Image& image;
  const wavejit::recording::KernelRecord& kernel;
};
struct ihipModule_t {
  ihipModule_t(const char* elf, int gpu) : image(elf, gpu) {}
  wavejit::recording::Image image;
  std::list<ihipModuleSymbol_t> functions;
};

namespace wavejit::recording {
namespace {

constexpr int most_modules = 512;
constexpr int workgroups_in_a_unit = 2;

/// The first entry for this GPU, from a table that must lie in the first page.
const char* bundle_entry(const char* bundle) {
  const char* cursor = bundle + 24;
  const auto next = [&] {
    std::uint64_t value = 0;
    std::memcpy(&value, std::exchange(cursor, cursor + sizeof value), sizeof value);
    return value;
  };
  for (std::uint64_t count = next(); count > 0; --count) {
    const std::uint64_t offset = next();
    next();
    const std::uint64_t length = next();
    const std::string_view id(std::exchange(cursor, cursor + length), length);
    if (cursor > bundle + 4096) return nullptr;
    constexpr std::string_view prefix = "hipv4-amdgcn-amd-amdhsa--";
    if (id.starts_with(prefix) && Image::fits(id.substr(prefix.size()), current_gpu))
      return bundle + offset;
  }
  return nullptr;
}

hipError_t check_shape(const Launch& launch, const KernelRecord& kernel) {
  std::uint64_t work_items = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t side = std::uint64_t{launch.grid[axis]} * launch.block[axis];
    if (side == 0 || side >> 32U != 0) return broken("a grid was empty or too large");
    work_items *= launch.block[axis];
  }
  if (kernel.lds + launch.dynamic_lds > lds_bytes) return broken("a launch took too much LDS");
  if (work_items <= kernel.max_block) return hipSuccess;
  violation("a block was too large");
  return hipErrorLaunchFailure;
}

hipError_t enqueue(hipFunction_t function, Launch launch, hipStream_t stream, const char* block) {
  const KernelRecord& kernel = function->kernel;
  Queue& queue = *queue_of(stream);
  if (queue.gpu != function->image.gpu || queue.gpu != current_gpu)
    return broken("a kernel was launched on another GPU than its own");
  if (const hipError_t error = check_shape(launch, kernel); error != hipSuccess) return error;
  if (!recorder().queue_launches) {
    static std::string copy;
    copy.assign(block, kernel.explicit_bytes);
    ++recorder().completed_launches;
    return hipSuccess;
  }
  if (kernel.has_slot("dynamic_shared_pointer")) violation("HIP discards an LDS pointer's size");
  const auto is_hips = [](const std::string& format) { return format.starts_with("0:0:"); };
  if (kernel.has_slot("hidden_printf_buffer") &&
      !std::ranges::all_of(function->image.printf_formats, is_hips))
    violation("HIP prints none of OpenCL's printf records");
  launch.stream = stream;
  launch.scratch =
      std::max<std::size_t>(kernel.scratch, kernel.dynamic_stack ? recorder().stack_limit : 0);
  const Flight flight(std::move(launch), function->image, kernel, block);
  queue.work.emplace_back([flight] { flight.complete(); });
  return hipSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return call(__func__, [&] {
    const auto* elf = static_cast<const char*>(image);
    if (std::strncmp(elf, "__CLANG_OFFLOAD_BUNDLE__", 24) == 0) elf = bundle_entry(elf);
    if (elf == nullptr || recorder().live["module"] >= most_modules) return hipErrorNoBinaryForGpu;
    if (std::strncmp(elf, "\177ELF", 4) != 0) return broken("an image was not checked");
    auto loaded = std::make_unique<ihipModule_t>(elf, current_gpu);
    if (!Image::fits(loaded->image.arch, current_gpu)) return hipErrorNoBinaryForGpu;
    recorder().loaded_archs.push_back(loaded->image.arch);
    *module = loaded.release();
    return hipSuccess;
  });
}

hipError_t hipModuleUnload(hipModule_t module) {
  return call(__func__, [&] {
    if (breaks_capture()) return hipErrorStreamCaptureUnsupported;
    if (module->image.launches_in_flight > 0) return broken("a module in use was unloaded");
    module->image.check_source();
    delete module;
    return hipSuccess;
  });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return call(__func__, [&] {
    Image& image = module->image;
    image.check_source();
    const auto found = image.kernels.find(name);
    if (found == image.kernels.end()) return broken("HIP aborts on a name with no metadata");
    if (image.gpu != current_gpu) return broken("HIP aborts under another current device");
    *function = &module->functions.emplace_back(ihipModuleSymbol_t{image, found->second});
    return hipSuccess;
  });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* data, size_t* size, hipModule_t module,
                              const char* name) {
  return call(__func__, [&] {
    if (module->image.gpu != current_gpu) return broken("HIP aborts under another current device");
    if (!module->image.globals.contains(name)) return hipErrorNotFound;
    *data = module->image.globals[name];
    *size = allocation_of(*data)->size;
    return hipSuccess;
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void** parameters, void** extra) {
  return call(__func__, [&] {
    const KernelRecord& kernel = function->kernel;
    if (parameters != nullptr ||
        (extra != nullptr &&
         (extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
          extra[4] != HIP_LAUNCH_PARAM_END)))
      return broken("a launch's `extra` was malformed");
    if ((extra != nullptr ? *static_cast<std::size_t*>(extra[3]) : 0) != kernel.explicit_bytes)
      return broken("a launch's buffer was not exactly the explicit arguments");
    const char* block = extra != nullptr ? static_cast<const char*>(extra[1]) : "";
    return enqueue(function,
                   {.grid = {grid_x, grid_y, grid_z},
                    .block = {block_x, block_y, block_z},
                    .dynamic_lds = shared_bytes},
                   stream, block);
  });
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* count, hipFunction_t, int,
                                                              size_t) {
  *count = workgroups_in_a_unit;
  return hipSuccess;
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x,
                                            unsigned grid_y, unsigned grid_z, unsigned block_x,
                                            unsigned block_y, unsigned block_z,
                                            unsigned shared_bytes, hipStream_t stream,
                                            void** parameters) {
  return call(__func__, [&] {
    if (std::uint64_t{grid_x} * grid_y * grid_z > workgroups_in_a_unit * compute_units)
      return hipErrorCooperativeLaunchTooLarge;
    if (queue_of(stream)->capturing) return broken("a cooperative launch escaped a capture");
    std::string block(function->kernel.explicit_bytes, '\0');
    for (const Slot& slot : function->kernel.arguments)
      std::memcpy(&block[slot.offset], *parameters++, slot.size);
    return enqueue(function,
                   {.grid = {grid_x, grid_y, grid_z},
                    .block = {block_x, block_y, block_z},
                    .dynamic_lds = shared_bytes,
                    .cooperative = true},
                   stream, block.data());
  });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace wavejit::recording
