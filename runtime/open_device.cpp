// Chooses a device from the options, the environment and what the machine has.

#include "runtime/runtime_search.h"
#include "runtime/state.h"
#include "support/device_option_table.h"
#include "support/environment.h"
#include "support/setting.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>

namespace wavejit {

namespace {

bool is_emulated(std::optional<DeviceKind> kind) {
  return kind == DeviceKind::cpu || kind == DeviceKind::gcn;
}

/// The kind that is named, or that an option implies. Unset if any kind will do.
std::optional<DeviceKind> required_kind(const DeviceOptions& options) {
  std::optional<DeviceKind> kind = setting(options, &DeviceOptions::kind).value;
  const auto imply = [&](bool is_set, std::string_view option, DeviceKind needed) {
    if (!is_set) return;
    if (kind && kind != needed)
      throw OptionError(formatted("{} needs the {} device, but the {} device was asked for", option,
                                  needed == DeviceKind::cpu ? "CPU" : "gcn", to_string(*kind)));
    kind = needed;
  };
  if ((options.races || options.verify) && options.check == false)
    throw OptionError(formatted("{} is one of the checks, but check turns all of them off",
                                options.races ? "races" : "verify"));
  imply(options.verify, "verify", DeviceKind::gcn);
  imply(options.rough, "rough", DeviceKind::gcn);
  imply(options.profile, "profile", DeviceKind::gcn);
  imply(options.run_optimized && !options.verify, "running optimised IR", DeviceKind::cpu);
  imply((options.check == true || options.races) && !is_emulated(kind), "the checking mode",
        DeviceKind::cpu);
  return kind;
}

/// The first kind that has a GPU, or else the reasons of all.
RuntimeSearch find_gpus(const DeviceOptions& options, std::optional<DeviceKind> kind) {
  std::string reasons;
  for (const DeviceKind next : {DeviceKind::hip, DeviceKind::hsa}) {
    if (kind && kind != next) continue;
    RuntimeSearch search = search_runtime(next, options, /*thorough=*/kind.has_value());
    if (search.runtime) return search;
    reasons += (reasons.empty() ? "" : "; ") + search.why_no_device;
  }
  return {.why_no_device = reasons};
}

/// Whether the user may have hidden them all.
bool are_gpus_chosen() {
  return std::ranges::any_of(
      std::array{"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"},
      [](const char* name) { return variable_even_if_empty(name).has_value(); });
}

std::unique_ptr<backend::Device> open_backend(const DeviceOptions& options, const Log& log,
                                              std::string& fallback_reason) {
  const std::optional<DeviceKind> kind = required_kind(options);
  if (!is_emulated(kind)) {
    const RuntimeSearch search = find_gpus(options, kind);
    if (search.runtime) {
      const unsigned count = search.runtime->device_count();
      if (options.ordinal < count) return search.runtime->open(options.ordinal, log);
      throw DeviceError(formatted("there is no GPU with ordinal {}: the ordinals here are 0 to {}",
                                  options.ordinal, count - 1));
    }
    if (kind || options.ordinal != 0) throw DeviceError(search.why_no_device);
    if (has_amd_gpu() && !are_gpus_chosen())
      throw DeviceError(formatted("this machine has an AMD GPU, but it cannot be used: {}. To run "
                                  "on the CPU, set WAVEJIT_DEVICE=cpu.",
                                  search.why_no_device));
    fallback_reason = search.why_no_device;
    log.warn("found no usable AMD GPU, so kernels run on the CPU device ({})",
             search.why_no_device);
  }
  if (options.ordinal != 0)
    throw DeviceError(formatted("an emulated device has only ordinal 0, not {}", options.ordinal));
  if (kind == DeviceKind::gcn) return backend::open_gcn_device(options, log);
  return backend::open_cpu_device(options, log);
}

}  // namespace

std::string_view to_string(DeviceKind kind) {
  switch (kind) {
  case DeviceKind::cpu: return "cpu";
  case DeviceKind::hip: return "hip";
  case DeviceKind::hsa: return "hsa";
  case DeviceKind::gcn: return "gcn";
  }
  return "unknown";
}

Device::Device(const DeviceOptions& options) {
  auto state = std::make_shared<detail::DeviceState>();
  state->log = Log(options.log);
  std::string fallback_reason;
  state->backend = open_backend(options, state->log, fallback_reason);
  state->info = state->backend->info();
  state->info.fallback_reason = std::move(fallback_reason);
  state->log.info("opened {}: {} {}", state->description(), state->info.name, state->info.arch);
  state_ = std::move(state);
}

unsigned Device::count(const DeviceOptions& options) {
  const std::optional<DeviceKind> kind = required_kind(options);
  if (is_emulated(kind)) return 1;
  const RuntimeSearch search = find_gpus(options, kind);
  if (search.runtime) return search.runtime->device_count();
  return kind ? 0 : 1;
}

}  // namespace wavejit
