// Finds the ROCm device libraries.
#pragma once

#include "codegen/prepare/plan.h"

#include <filesystem>
#include <vector>

namespace wavejit {

/// The places where ROCm, conda and distributions put theirs, then our own bundled copy.
std::vector<std::filesystem::path> usual_device_library_folders();

/// From each folder that has them. Their absence is an error only for a module that calls them.
DeviceLibraries read_device_libraries(const std::vector<std::filesystem::path>& folders);

/// Covers their contents, and not their place.
Key key_of(const DeviceLibraries& libraries);

}  // namespace wavejit
