#include "jit/request.h"

#include "codegen/limits.h"
#include "support/build_id.h"
#include "support/text.h"

#include <algorithm>

namespace wavejit {
namespace {

void check_range(std::string_view name, std::optional<unsigned> value, unsigned least,
                 unsigned most) {
  if (value && (*value < least || *value > most))
    throw OptionError(formatted("{} is {}, but must be from {} to {}", name, *value, least, most));
}

void check_size(std::string_view what, std::string_view bytes) {
  if (bytes.size() <= limits::input_bytes) return;
  throw LimitError(formatted("{} is too large: it has {} bytes, and the limit is {}", what,
                             bytes.size(), limits::input_bytes));
}

std::optional<TargetId> target_if_given(std::string_view arch) {
  return arch.empty() ? std::nullopt : std::optional(parse_target_id(arch));
}

Key plan_key(std::string_view input, PlanOptions options, const Key& libraries) {
  for (Library& library : options.link) library.name.clear();
  return hash_parts({"plan", build_id(), libraries.bytes(), wire::encode(options), input});
}

}  // namespace

Request make_request(std::string_view input, const CompileOptions& options,
                     std::string_view default_arch, const Settings& settings,
                     const Key& libraries) {
  check_size("the input", input);
  for (const Library& library : options.link) check_size(in_quotes(library.name), library.ir);
  check_range("opt_level", options.opt_level, 0, 3);
  check_range("interleave", options.interleave, 0, limits::interleave);
  check_kernel_options(options.kernels);
  check_range("code_object_version", options.code_object_version, 4, 6);
  if (options.wave_size && options.wave_size != 32U && options.wave_size != 64U)
    throw OptionError(formatted("wave_size is {}, but must be 32 or 64", *options.wave_size));

  Request request{
      .name = options.name,
      .spills = options.spills,
      .plan = {.target = target_if_given(options.arch),
               .default_target = target_if_given(options.arch.empty() ? default_arch : ""),
               .retarget = options.retarget,
               .split = options.split,
               .code_object_version = options.code_object_version,
               .wave_size = options.wave_size,
               .link = options.link,
               .kernels = options.kernels},
      .unit = {.opt_level = options.opt_level,
               .preoptimized = options.preoptimized,
               .interleave = options.interleave ? options.interleave : settings.interleave,
               .repair_spills = options.spills == SpillPolicy::retry},
      .only = options.only};
  std::ranges::sort(request.only);
  request.plan_key = plan_key(input, request.plan, libraries);
  request.module_key = hash_parts(
      {"module", request.plan_key.bytes(), wire::encode(std::tie(request.unit, request.only))});
  return request;
}

Key unit_key(const TargetId& target, const UnitOptions& options, std::string_view text) {
  return hash_parts({"unit", build_id(), wire::encode(std::tie(target, options)), text});
}

}  // namespace wavejit
