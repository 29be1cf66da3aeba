#include "codegen/prepare/kernel_options.h"

#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <bit>
#include <vector>

namespace wavejit {
namespace {

struct SchedulingName {
  Scheduling value;
  std::string_view ours;
  std::string_view llvms;
};

constexpr std::array<SchedulingName, 6> scheduling_names{{
    {Scheduling::max_occupancy, "max-occupancy", ""},
    {Scheduling::max_ilp, "max-ilp", "max-ilp"},
    {Scheduling::max_memory_clause, "max-memory-clause", "max-memory-clause"},
    {Scheduling::iterative_ilp, "iterative-ilp", "iterative-ilp"},
    {Scheduling::iterative_min_registers, "iterative-min-registers", "iterative-minreg"},
    {Scheduling::iterative_max_occupancy, "iterative-max-occupancy", "iterative-maxocc"},
}};

struct NumberOption {
  std::string_view name;
  std::optional<unsigned> KernelOptions::* field;
  unsigned least;
  unsigned most;
};

constexpr std::array<NumberOption, 5> number_options{{
    {"interleave", &KernelOptions::interleave, 0, 16},
    {"max-block-size", &KernelOptions::max_block_size, 1, 1024},
    {"retry-block-size", &KernelOptions::retry_block_size, 1, 1024},
    {"max-vgprs", &KernelOptions::max_vgprs, 16, 1024},
    {"max-sgprs", &KernelOptions::max_sgprs, 24, 128},
}};

constexpr unsigned most_waves = 20;
constexpr unsigned largest_alignment = 1U << 30U;

[[noreturn]] void reject(std::string_view name, std::string_view value, std::string_view expected) {
  throw OptionError(formatted("kernel option {} is {}, but must be {}", in_quotes(name),
                              in_quotes(value), expected));
}

std::string with_dashes(std::string_view text) {
  std::string result(text);
  std::ranges::replace(result, '_', '-');
  return result;
}

std::optional<unsigned> parse_number(std::string_view text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::vector<unsigned> parse_numbers(std::string_view name, std::string_view value, std::size_t most,
                                    std::string_view expected) {
  std::vector<unsigned> numbers;
  for (std::size_t start = 0; start <= value.size();) {
    const std::size_t end = std::min(value.find(',', start), value.size());
    const auto number = parse_number(value.substr(start, end - start));
    if (!number || numbers.size() == most) reject(name, value, expected);
    numbers.push_back(*number);
    start = end + 1;
  }
  return numbers;
}

bool parse_switch(std::string_view name, std::string_view value) {
  if (value == "true" || value == "True" || value == "on" || value == "1") return true;
  if (value == "false" || value == "False" || value == "off" || value == "0") return false;
  reject(name, value, "true or false");
}

Scheduling parse_scheduling(std::string_view name, std::string_view value) {
  std::string choices;
  for (const SchedulingName& entry : scheduling_names) {
    if (with_dashes(value) == entry.ours || (!value.empty() && value == entry.llvms))
      return entry.value;
    choices += formatted("{}{}", choices.empty() ? "one of " : ", ", entry.ours);
  }
  reject(name, value, choices);
}

/// Handles `argK`, `argK.align` and `argK.no-alias`. Returns false for any other name.
bool set_argument(KernelOptions& options, std::string_view name, std::string_view value) {
  if (!name.starts_with("arg")) return false;
  const std::size_t dot = std::min(name.find('.'), name.size());
  const auto position = parse_number(name.substr(3, dot - 3));
  const std::string_view fact = name.substr(dot);
  if (!position) return false;
  if (fact.empty()) {
    options.arguments[*position].value = value;
  } else if (fact == ".align") {
    options.arguments[*position].alignment = parse_numbers(name, value, 1, "a power of two")[0];
  } else if (fact == ".no-alias") {
    options.arguments[*position].no_alias = parse_switch(name, value);
  } else {
    return false;
  }
  return true;
}

void set_option(KernelOptions& options, const std::string& name, std::string_view value) {
  if (const auto* option = std::ranges::find(number_options, name, &NumberOption::name);
      option != number_options.end()) {
    options.*option->field = parse_numbers(name, value, 1, "a whole number")[0];
  } else if (name == "scheduling") {
    options.scheduling = parse_scheduling(name, value);
  } else if (name == "waves-per-eu") {
    const auto bounds = parse_numbers(name, value, 2, "MIN or MIN,MAX");
    options.min_waves_per_eu = bounds[0];
    options.max_waves_per_eu = bounds.size() == 2 ? std::optional(bounds[1]) : std::nullopt;
  } else if (name == "block") {
    auto sizes = parse_numbers(name, value, 3, "X, X,Y or X,Y,Z");
    sizes.resize(3, 1);
    options.block = {sizes[0], sizes[1], sizes[2]};
  } else if (name == "flush-denormals") {
    options.flush_denormals = parse_switch(name, value);
  } else if (name == "fast-math") {
    options.fast_math = parse_switch(name, value);
  } else if (!set_argument(options, name, value)) {
    throw OptionError(formatted(
        "there is no kernel option {}. There are interleave, scheduling, waves-per-eu, "
        "max-block-size, retry-block-size, max-vgprs, max-sgprs, flush-denormals, fast-math, "
        "block, argK, argK.align and argK.no-alias",
        in_quotes(name)));
  }
}

void check_range(std::string_view name, std::optional<unsigned> value, unsigned least,
                 unsigned most) {
  if (value && (*value < least || *value > most))
    reject(name, std::to_string(*value), formatted("from {} to {}", least, most));
}

void check(const KernelOptions& options) {
  for (const NumberOption& option : number_options)
    check_range(option.name, options.*option.field, option.least, option.most);
  check_range("waves-per-eu", options.min_waves_per_eu, 1, most_waves);
  check_range("waves-per-eu", options.max_waves_per_eu, options.min_waves_per_eu.value_or(1),
              most_waves);
  if (options.block) {
    const auto [x, y, z] = *options.block;
    if (std::min({x, y, z}) == 0 || std::max({x, y, z}) > 1024 || x * y * z > 1024)
      reject("block", formatted("{},{},{}", x, y, z), "of 1 to 1024 work-items");
  }
  for (const auto& [position, facts] : options.arguments)
    if (facts.alignment &&
        (!std::has_single_bit(*facts.alignment) || *facts.alignment > largest_alignment))
      reject(formatted("arg{}.align", position), std::to_string(*facts.alignment),
             "a power of two, up to 2^30");
}

}  // namespace

void KernelOptions::set(std::string_view name, std::string_view value) {
  KernelOptions changed = *this;
  set_option(changed, with_dashes(name), value);
  check(changed);
  *this = std::move(changed);
}

void check_kernel_options(const KernelOptionsByName& options) {
  for (const auto& entry : options) check(options_for(options, entry.first));
}

KernelOptions options_for(const KernelOptionsByName& options, const std::string& kernel) {
  const auto common = options.find(every_kernel);
  KernelOptions merged = common == options.end() ? KernelOptions{} : common->second;
  const auto own = options.find(kernel);
  if (own == options.end()) return merged;

  const auto take = [&](auto... fields) {
    ((merged.*fields = own->second.*fields ? own->second.*fields : merged.*fields), ...);
  };
  using Options = KernelOptions;
  take(&Options::interleave, &Options::scheduling, &Options::min_waves_per_eu,
       &Options::max_waves_per_eu, &Options::max_block_size, &Options::retry_block_size,
       &Options::max_vgprs, &Options::max_sgprs, &Options::flush_denormals, &Options::fast_math,
       &Options::block);
  for (const auto& [position, facts] : own->second.arguments) {
    ArgumentFacts& all = merged.arguments[position];
    if (facts.value) all.value = facts.value;
    if (facts.alignment) all.alignment = facts.alignment;
    all.no_alias = all.no_alias || facts.no_alias;
  }
  return merged;
}

std::vector<std::string> as_text(const KernelOptions& options) {
  std::vector<std::string> settings;
  const auto add = [&](std::string_view name, const auto& value) {
    if (value) settings.push_back(formatted("{}={}", name, *value));
  };
  for (const NumberOption& option : number_options) add(option.name, options.*option.field);
  for (const SchedulingName& entry : scheduling_names)
    if (options.scheduling == entry.value)
      settings.push_back(formatted("scheduling={}", entry.ours));
  if (const auto most = options.max_waves_per_eu)
    settings.push_back(
        formatted("waves-per-eu={},{}", options.min_waves_per_eu.value_or(1), *most));
  else
    add("waves-per-eu", options.min_waves_per_eu);
  add("flush-denormals", options.flush_denormals);
  add("fast-math", options.fast_math);
  if (const auto& block = options.block)
    settings.push_back(formatted("block={},{},{}", (*block)[0], (*block)[1], (*block)[2]));
  for (const auto& [position, facts] : options.arguments) {
    add(formatted("arg{}", position), facts.value);
    add(formatted("arg{}.align", position), facts.alignment);
    if (facts.no_alias) settings.push_back(formatted("arg{}.no-alias=true", position));
  }
  return settings;
}

std::string_view llvm_name(Scheduling scheduling) {
  const auto* entry = std::ranges::find(scheduling_names, scheduling, &SchedulingName::value);
  return entry == scheduling_names.end() ? "" : entry->llvms;
}

}  // namespace wavejit
