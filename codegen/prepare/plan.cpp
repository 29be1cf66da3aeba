#include "codegen/prepare/plan.h"

#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <unordered_map>

namespace wavejit {

std::vector<const Unit*> select_units(const Plan& plan, const std::vector<std::string>& names) {
  std::vector<bool> chosen(plan.units.size(), names.empty());
  std::unordered_map<std::string_view, std::uint32_t> homes;
  for (std::uint32_t i = 0; i < plan.units.size() && !names.empty(); ++i)
    for (const auto* defined : {&plan.units[i].kernels, &plan.units[i].globals})
      for (const std::string& name : *defined) homes[name] = i;

  std::vector<std::uint32_t> wanted;
  for (const std::string& name : names) {
    if (!homes.contains(name)) {
      throw OptionError(formatted("the module has no kernel or global {}; its kernels are {}",
                                  in_quotes(name), list_in_quotes(plan.kernel_names())));
    }
    wanted.push_back(homes[name]);
  }
  while (!wanted.empty()) {
    const std::uint32_t next = wanted.back();
    wanted.pop_back();
    if (chosen.at(next)) continue;
    chosen[next] = true;
    wanted.insert(wanted.end(), plan.units[next].needs.begin(), plan.units[next].needs.end());
  }
  std::vector<const Unit*> units;
  for (std::size_t i = 0; i < chosen.size(); ++i)
    if (chosen[i]) units.push_back(&plan.units[i]);
  return units;
}

std::vector<std::string> Plan::kernel_names() const {
  if (is_assembly) return units.front().kernels;
  std::vector<std::string> names(kernels.size());
  std::ranges::transform(kernels, names.begin(), &PlannedKernel::name);
  return names;
}

}  // namespace wavejit
