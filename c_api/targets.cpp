#include "c_api/handles.h"

#include <deque>

using namespace wavejit::c_api;  // NOLINT(google-build-using-namespace)

namespace {

/// Holds what its `view` points at.
struct KeptTarget {
  explicit KeptTarget(wavejit::Target given) : target(std::move(given)) {
    for (const std::string& feature : target.features) features.push_back(feature.c_str());
    features.push_back(nullptr);
    target.wave_sizes.push_back(0);
    view = {.arch = target.arch.c_str(),
            .triple = target.triple.c_str(),
            .data_layout = target.data_layout.c_str(),
            .features = features.data(),
            .wave_sizes = target.wave_sizes.data(),
            .wave_size = target.wave_size,
            .lds_bytes = target.lds_bytes,
            .max_vgprs = target.max_vgprs,
            .max_agprs = target.max_agprs,
            .max_sgprs = target.max_sgprs,
            .max_block_size = target.max_block_size,
            .max_occupancy = target.max_occupancy};
  }

  wavejit::Target target;
  std::vector<const char*> features;
  wavejit_target view{};
};

const std::deque<KeptTarget>& kept_targets() {
  static const std::deque<KeptTarget> kept = [] {
    const std::vector<wavejit::Target> all = wavejit::targets();
    return std::deque<KeptTarget>(all.begin(), all.end());
  }();
  return kept;
}

}  // namespace

const wavejit_target* wavejit_target_at(size_t index) {
  return index < kept_targets().size() ? &kept_targets()[index].view : nullptr;
}

wavejit_error* wavejit_target_find(const char* arch, const wavejit_target** result) {
  return attempt([&] {
    required(result, "result") = nullptr;
    const std::string id = wavejit::find_target(&required(arch, "arch")).arch;
    for (const KeptTarget& kept : kept_targets())
      if (kept.target.arch == id.substr(0, id.find(':'))) *result = &kept.view;
    if (*result == nullptr) throw wavejit::OptionError("wavejit cannot compile for " + id);
  });
}

wavejit_error* wavejit_jit_target(const wavejit_jit* jit, const wavejit_target** result) {
  std::string arch;
  wavejit_error* error = attempt([&] {
    required(result, "result") = nullptr;
    arch = required(jit, "jit").jit.target().arch;
  });
  return error != nullptr ? error : wavejit_target_find(arch.c_str(), result);
}
