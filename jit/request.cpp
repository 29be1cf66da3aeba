#include "jit/request.h"

#include "codegen/ir/limits.h"
#include "support/build_id.h"
#include "support/setting.h"
#include "support/text.h"

#include <algorithm>

namespace wavejit {
namespace {

void check_size(std::string_view what, std::string_view bytes) {
  if (bytes.size() <= limits::input_bytes) return;
  throw LimitError(formatted("{} is too large: it has {} bytes, and the limit is {}", what,
                             bytes.size(), limits::input_bytes));
}

std::string canonical_arch(std::string_view arch) {
  return arch.empty() ? "" : parse_target_id(arch).str();
}

Key plan_key(std::string_view input, PlanOptions options, const Key& libraries) {
  for (auto* sources : {&options.link, &options.merge})
    for (Library& source : *sources) source.name.clear();
  return hash_parts({"plan", build_id(), libraries.bytes(), wire::encode(options), input});
}

}  // namespace

Request make_request(std::string_view input, CompileOptions options, std::string_view default_arch,
                     const Settings& settings, const Key& libraries) {
  check_size("the input", input);
  for (const auto* sources : {&options.link, &options.merge})
    for (const Library& source : *sources) check_size(in_quotes(source.name), source.ir);
  check_ranges(options);
  check_kernel_options(options.kernel_options);
  options.arch = canonical_arch(options.arch);
  if (!options.interleave) options.interleave = settings.interleave;
  std::ranges::sort(options.only);
  if (options.emit != Emit::hsaco) options.split = false;  // a listing is of one unit

  Request request{.plan = {options_of_stage(options, Stage::plan),
                           canonical_arch(options.arch.empty() ? default_arch : ""),
                           !options.preoptimized && options.opt_level > 0},
                  .unit = options_of_stage(options, Stage::unit),
                  .stock_llvm = settings.stock_llvm};
  // The other policies judge the same code, so they share its cache entries.
  if (options.spills != SpillPolicy::retry) request.unit.spills = SpillPolicy::warn;
  if (options.emit != Emit::hsaco) request.plan.only = options.only;
  request.plan_key = plan_key(input, request.plan, libraries);
  request.module_key = hash_parts({"module", request.plan_key.bytes(),
                                   wire::encode(std::tie(request.unit, request.stock_llvm)),
                                   wire::encode(options_of_stage(options, Stage::link))});
  options.link.clear();
  options.merge.clear();
  request.options = std::move(options);
  return request;
}

Key Request::flight_key(const Key& key) const {
  const bool early = options.spills == SpillPolicy::reject_early;
  if (!options.cache_only && !early && options.emit == Emit::hsaco) return key;
  return hash_parts({key.bytes(), wire::encode(std::tie(options.cache_only, early, options.emit))});
}

Key unit_key(const TargetId& target, const Request& request, std::string_view text) {
  return hash_parts(
      {"unit", build_id(), wire::encode(std::tie(target, request.unit, request.stock_llvm)), text});
}

}  // namespace wavejit
