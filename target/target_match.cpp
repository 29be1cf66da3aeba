#include "target/target_match.h"

#include "support/text.h"
#include "target/target_id.h"

#include <wavejit/error.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

namespace wavejit {
namespace {

/// A runtime may name a GPU that is newer than LLVM, and that has code saved for it.
TargetId target_of(std::string_view arch) {
  const auto setting = [&](std::string_view feature) -> std::optional<bool> {
    const std::size_t at = arch.find(feature);
    if (at == std::string_view::npos) return std::nullopt;
    return arch.substr(at + feature.size()).starts_with('+');
  };
  try {
    return parse_target_id(arch);
  } catch (const OptionError&) {
    return {std::string(arch.substr(0, arch.find(':'))), setting(":sramecc"), setting(":xnack")};
  }
}

/// The processors that run each generic target's code. LLVM has no table of this.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> generic_members{{
    {"gfx9-generic", " gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c "},
    {"gfx9-4-generic", " gfx942 gfx950 "},
    {"gfx10-1-generic", " gfx1010 gfx1011 gfx1012 gfx1013 "},
    {"gfx10-3-generic", " gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 "},
    {"gfx11-generic", " gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 "},
    {"gfx12-generic", " gfx1200 gfx1201 "},
}};

bool runs_on(std::string_view code, std::string_view gpu) {
  return code == gpu || std::ranges::any_of(generic_members, [&](const auto& family) {
           return family.first == code &&
                  family.second.find(" " + std::string(gpu) + " ") != std::string_view::npos;
         });
}

}  // namespace

unsigned target_rank(std::string_view code_arch) {
  const TargetId code = target_of(code_arch);
  return (code.is_generic() ? 0 : 3) + (code.sramecc ? 1 : 0) + (code.xnack ? 1 : 0);
}

bool target_fits(std::string_view code_arch, std::string_view gpu_arch) {
  const TargetId code = target_of(code_arch);
  const TargetId gpu = target_of(gpu_arch);
  return runs_on(code.processor, gpu.processor) && (!code.sramecc || code.sramecc == gpu.sramecc) &&
         (!code.xnack || code.xnack == gpu.xnack);
}

bool targets_agree(std::string_view code_arch, std::string_view asked_arch) {
  const TargetId code = target_of(code_arch);
  const TargetId asked = target_of(asked_arch);
  const auto clash = [](std::optional<bool> left, std::optional<bool> right) {
    return left && right && left != right;
  };
  return runs_on(code.processor, asked.processor) && !clash(code.xnack, asked.xnack) &&
         !clash(code.sramecc, asked.sramecc);
}

void refuse_other_target(std::string_view code, std::string_view code_arch,
                         std::string_view asked_arch) {
  throw CompileError(formatted("{} was made for {}, not for {}. Compile its IR instead.", code,
                               code_arch, asked_arch));
}

}  // namespace wavejit
