#include "target/target_id.h"

#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/TargetParser/TargetParser.h>

namespace wavejit {
namespace {

namespace amdgpu = llvm::AMDGPU;

unsigned attributes_of(std::string_view processor) {
  return amdgpu::getArchAttrAMDGCN(amdgpu::parseArchAMDGCN(processor));
}

void apply_setting(TargetId& target, llvm::StringRef setting, std::string_view text) {
  const auto reject = [&](std::string_view cause) {
    throw OptionError(formatted("bad target id {}: {}", in_quotes(text), cause));
  };
  const bool on = setting.consume_back("+");
  const bool has_sign = on || setting.consume_back("-");
  const bool is_xnack = setting == "xnack";
  if (!has_sign || (!is_xnack && setting != "sramecc"))
    reject("a setting is xnack+, xnack-, sramecc+ or sramecc-");
  const unsigned needed = is_xnack ? amdgpu::FEATURE_XNACK : amdgpu::FEATURE_SRAMECC;
  if ((attributes_of(target.processor) & needed) == 0)
    reject(formatted("{} has no {} setting", target.processor, setting.str()));
  std::optional<bool>& value = is_xnack ? target.xnack : target.sramecc;
  if (value) reject(formatted("{} is given twice", setting.str()));
  value = on;
}

}  // namespace

std::string TargetId::str() const {
  std::string text = processor;
  if (sramecc) text += *sramecc ? ":sramecc+" : ":sramecc-";
  if (xnack) text += *xnack ? ":xnack+" : ":xnack-";
  return text;
}

std::string TargetId::features() const {
  llvm::SmallVector<llvm::StringRef> list;
  if (sramecc) list.push_back(*sramecc ? "+sramecc" : "-sramecc");
  if (xnack) list.push_back(*xnack ? "+xnack" : "-xnack");
  return llvm::join(list, ",");
}

Subtarget TargetId::subtarget() const {
  const std::string settings = features();
  return {processor, formatted("{}{}+wavefrontsize{}", settings, settings.empty() ? "" : ",",
                               default_wave_size())};
}

bool TargetId::supports_wave_size(unsigned lanes) const {
  if (lanes == 32) return (attributes_of(processor) & amdgpu::FEATURE_WAVE32) != 0;
  const amdgpu::IsaVersion isa = amdgpu::getIsaVersion(processor);
  const bool wave32_only = isa.Major == 12 && isa.Minor >= 5;
  return lanes == 64 && !wave32_only;
}

std::vector<std::string> known_processors() {
  llvm::SmallVector<llvm::StringRef> names;
  amdgpu::fillValidArchListAMDGCN(names);
  llvm::erase_if(names, [](llvm::StringRef name) { return !name.starts_with("gfx"); });
  return {names.begin(), names.end()};
}

std::string canonical_processor(std::string_view name) {
  return amdgpu::getArchNameAMDGCN(amdgpu::parseArchAMDGCN(name)).str();
}

TargetId parse_target_id(std::string_view text) {
  const std::string lower = llvm::StringRef(text).trim().lower();
  llvm::StringRef rest = lower;
  rest.consume_front("amdgcn-amd-amdhsa--");
  llvm::SmallVector<llvm::StringRef> parts;
  rest.split(parts, ':');
  TargetId target{canonical_processor(parts.front())};
  if (target.processor.empty()) {
    throw OptionError(formatted("unknown GPU {}; the known ones are {}", in_quotes(parts.front()),
                                llvm::join(known_processors(), ", ")));
  }
  for (const llvm::StringRef setting : llvm::drop_begin(parts))
    apply_setting(target, setting, text);
  return target;
}

}  // namespace wavejit
