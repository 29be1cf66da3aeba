#include "target/occupancy.h"
#include "target/target_id.h"

#include <wavejit/target.h>

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/TargetParser.h>
#include <llvm/TargetParser/Triple.h>

namespace wavejit {
namespace {

std::vector<std::string> features_of(const std::string& processor) {
  llvm::StringMap<bool> settings;
  llvm::AMDGPU::fillAMDGPUFeatureMap(processor, llvm::Triple(amdgpu_triple), settings);
  std::vector<std::string> names;
  for (const auto& [name, is_on] : settings)
    if (is_on && !name.starts_with("wavefrontsize")) names.push_back(name.str());
  llvm::sort(names);
  return names;
}

unsigned nameable_sgprs(std::string_view processor, unsigned generation) {
  // These two must always ask for 96, to work around a fault in their set-up.
  if (processor == "gfx802" || processor == "gfx805") return 96;
  if (generation >= 10) return 106;
  return generation >= 8 ? 102 : 104;
}

}  // namespace

Target find_target(std::string_view arch) {
  constexpr unsigned nameable_vgprs = 256;
  const TargetId id = parse_target_id(arch);
  const unsigned wave_size = id.default_wave_size();
  const ComputeUnit unit =
      compute_unit(id.processor, wave_size, /*cu_mode=*/false).value_or(ComputeUnit{});
  Target target{.arch = id.str(),
                .triple = amdgpu_triple,
                .data_layout = llvm::Triple(amdgpu_triple).computeDataLayout(),
                .wave_size = wave_size,
                .lds_bytes = launch_limits(id.processor, wave_size).lds_bytes,
                .max_vgprs = unit.agprs_share_file ? unit.vgprs : nameable_vgprs,
                .max_sgprs = nameable_sgprs(id.processor, unit.generation),
                .max_block_size = largest_block,
                .max_occupancy = unit.waves_per_simd,
                .features = features_of(id.processor)};
  if (llvm::is_contained(target.features, "mai-insts")) target.max_agprs = nameable_vgprs;
  for (const unsigned lanes : {32, 64})
    if (id.supports_wave_size(lanes)) target.wave_sizes.push_back(lanes);
  return target;
}

std::vector<Target> targets() {
  std::vector<Target> all;
  for (const std::string& processor : known_processors())
    if (TargetId{processor}.can_be_compiled_for()) all.push_back(find_target(processor));
  return all;
}

}  // namespace wavejit
