// Linking of the ROCm device libraries.
#pragma once

#include "codegen/prepare/plan.h"
#include "llvm_host/diagnostics.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace wavejit {

/// Links what the module needs of `ocml`, `ockl` and `opencl`, and returns whether it needed the
/// last. Their `__oclc_*` controls stay undefined.
bool link_device_libraries(llvm::Module& module, const TargetId& target,
                           const DeviceLibraries& libraries, Context& context);

bool is_readable(const DeviceLibrarySet& set);
bool knows(const DeviceLibrarySet& set, std::string_view processor);
/// The first set that LLVM can read and that knows the GPU; else the newest that it can read.
const DeviceLibrarySet* choose_set(const DeviceLibraries& libraries, std::string_view processor);

/// Whether a link put the function there, so that the frontend's own passes have not seen it.
bool is_library_code(const llvm::Function& function);
bool is_device_library_code(const llvm::Function& function);

}  // namespace wavejit
