#include "codegen/prepare/kernel_options.h"

#include "support/option_text.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <bit>
#include <vector>

namespace wavejit {
namespace {

using Arguments = std::map<unsigned, ArgumentFacts>;
using Block = std::array<std::uint32_t, 3>;

constexpr unsigned largest_alignment = 1U << 30U;

std::string with_dashes(std::string_view name) {
  std::string result(name);
  std::ranges::replace(result, '_', '-');
  return result;
}

[[noreturn]] void reject_value(std::string_view name, std::string_view value,
                               std::string_view expected) {
  throw OptionError(formatted("kernel option {} is {}, but must be {}",
                              in_quotes(with_dashes(name)), in_quotes(value), expected));
}

// Each `set_field` returns whether `name`, which has dashes, is that of its field.
template <class Value>
bool set_field(const OptionRow& row, std::string_view name, std::string_view text, Value& value) {
  if (name != with_dashes(row.name)) return false;
  from_text(row, text, value);
  return true;
}

/// Takes `argK`, `argK.align` and `argK.no-alias`.
bool set_field(const OptionRow& /*row*/, std::string_view name, std::string_view text,
               Arguments& arguments) {
  if (!name.starts_with("arg")) return false;
  unsigned position = 0;
  const auto [end, error] = std::from_chars(name.data() + 3, name.data() + name.size(), position);
  if (error != std::errc()) return false;
  const std::string_view fact = name.substr(end - name.data());
  if (fact.empty())
    arguments[position].value = text;
  else if (fact == ".align")
    from_text({.least = 1, .most = largest_alignment}, text, arguments[position].alignment);
  else if (fact == ".no-alias")
    from_text({}, text, arguments[position].no_alias);
  else
    return false;
  return true;
}

/// `MIN` or `MIN,MAX`, as in LLVM's attribute.
void set_waves_per_eu(KernelOptions& options, std::string_view text) {
  const std::size_t comma = text.find(',');
  from_text(row_of(&KernelOptions::min_waves_per_eu), text.substr(0, comma),
            options.min_waves_per_eu);
  options.max_waves_per_eu.reset();
  if (comma != std::string_view::npos)
    from_text(row_of(&KernelOptions::max_waves_per_eu), text.substr(comma + 1),
              options.max_waves_per_eu);
}

void set_option(KernelOptions& options, const std::string& name, std::string_view text) {
  if (name == "waves-per-eu") return set_waves_per_eu(options, text);
  bool known = false;
  std::string names = "waves-per-eu";
  for_each_option(options, [&](const OptionRow& row, auto& value) {
    known = known || set_field(row, name, text, value);
    names += ", " + with_dashes(row.name);
  });
  if (!known)
    throw OptionError(formatted("there is no kernel option {}. There are {}, argK.align and "
                                "argK.no-alias",
                                in_quotes(name), names));
}

/// Calls `visit(name, text)` for each option that is set.
template <class Visit>
void for_each_setting(const KernelOptions& options, const Visit& visit) {
  for_each_option(options, [&]<class Value>(const OptionRow& row, const Value& value) {
    if constexpr (!std::is_same_v<Value, Arguments>)
      if (value) visit(with_dashes(row.name), to_text(row, value));
  });
  for (const auto& [position, facts] : options.arguments) {
    if (facts.value) visit(formatted("arg{}", position), *facts.value);
    if (facts.alignment)
      visit(formatted("arg{}.align", position), std::to_string(*facts.alignment));
    if (facts.no_alias) visit(formatted("arg{}.no-alias", position), "true");
  }
}

void set_or_reject(KernelOptions& options, std::string_view name, std::string_view text) {
  try {
    set_option(options, with_dashes(name), text);
  } catch (const BadValue& expected) {
    reject_value(name, text, expected.what());
  }
}

/// The rules that no one row can state.
void check_together(const KernelOptions& options) {
  if (options.max_waves_per_eu && options.max_waves_per_eu < options.min_waves_per_eu)
    reject_value(
        "waves-per-eu",
        formatted("{},{}", options.min_waves_per_eu.value_or(1), *options.max_waves_per_eu),
        "a minimum, then a maximum that is no lower");
  const OptionRow sizes = row_of(&KernelOptions::block);
  if (const auto [x, y, z] = options.block.value_or(Block{1, 1, 1}); x * y * z > sizes.most)
    reject_value(sizes.name, to_text(sizes, options.block),
                 formatted("of 1 to {} work-items", sizes.most));
  for (const auto& [position, facts] : options.arguments)
    if (facts.alignment && !std::has_single_bit(*facts.alignment))
      reject_value(formatted("arg{}.align", position), std::to_string(*facts.alignment),
                   "a power of two");
}

template <class Value>
void override_field(std::optional<Value>& common, const std::optional<Value>& own) {
  if (own) common = own;
}

void override_field(Arguments& common, const Arguments& own) {
  for (const auto& [position, facts] : own) {
    ArgumentFacts& all = common[position];
    override_field(all.value, facts.value);
    override_field(all.alignment, facts.alignment);
    all.no_alias = all.no_alias || facts.no_alias;
  }
}

}  // namespace

void KernelOptions::set(std::string_view name, std::string_view value) {
  KernelOptions changed = *this;
  set_or_reject(changed, name, value);
  check_together(changed);
  *this = std::move(changed);
}

/// A value that C++ code has set is held to the same rules as its text.
void check_kernel_options(const KernelOptionsByName& options) {
  for (const auto& entry : options) {
    KernelOptions parsed;
    for_each_setting(
        options_for(options, entry.first),
        [&](std::string_view name, std::string_view text) { set_or_reject(parsed, name, text); });
    check_together(parsed);
  }
}

KernelOptions options_for(const KernelOptionsByName& options, const std::string& kernel) {
  const auto common = options.find(every_kernel);
  KernelOptions merged = common == options.end() ? KernelOptions{} : common->second;
  if (const auto own = options.find(kernel); own != options.end())
    for_each_option(merged, [&](const auto& row, auto& value) {
      override_field(value, own->second.*row.field);
    });
  return merged;
}

std::vector<std::string> as_text(const KernelOptions& options) {
  std::vector<std::string> settings;
  for_each_setting(options, [&](std::string_view name, std::string_view text) {
    settings.push_back(formatted("{}={}", name, text));
  });
  return settings;
}

std::string_view llvm_name(Scheduling scheduling) {
  switch (scheduling) {
  case Scheduling::max_ilp: return "max-ilp";
  case Scheduling::max_memory_clause: return "max-memory-clause";
  case Scheduling::iterative_ilp: return "iterative-ilp";
  case Scheduling::iterative_min_registers: return "iterative-minreg";
  case Scheduling::iterative_max_occupancy: return "iterative-maxocc";
  case Scheduling::max_occupancy: break;
  }
  return "";
}

}  // namespace wavejit
