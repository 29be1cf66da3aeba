#pragma once

#include <filesystem>
#include <optional>

namespace wavejit {

/// The cores that this process may keep busy, under its CPU affinity and cgroup quota.
unsigned usable_cores();

/// The tightest CPU quota, rounded up to whole cores, on the cgroups that `membership` lists in
/// the form of `/proc/self/cgroup`, and on their ancestors under `mount`.
std::optional<unsigned> cgroup_cores(const std::filesystem::path& membership,
                                     const std::filesystem::path& mount);

}  // namespace wavejit
