#include "c_api/option_list.h"

#include "support/files.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>
#include <charconv>

namespace wavejit {
namespace {

/// Thrown with what the option may hold.
struct Expected {
  std::string what;
};

/// `names` are in the order of the enumerators.
template <class Choice>
Choice choose(std::string_view text, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, text);
  if (found != names.end()) return static_cast<Choice>(found - names.begin());
  throw Expected{"one of " + list_in_quotes(std::vector<std::string>(names.begin(), names.end()))};
}

void read(std::string_view text, std::string& value) { value = text; }
void read(std::string_view text, std::filesystem::path& value) { value = text; }
void read(std::string_view text, bool& value) { value = choose<bool>(text, {"false", "true"}); }
void read(std::string_view text, SpillPolicy& value) {
  value = choose<SpillPolicy>(text, {"allow", "warn", "reject", "retry"});
}
void read(std::string_view text, DeviceKind& value) {
  value = choose<DeviceKind>(text, {"cpu", "hip", "hsa"});
}
void read(std::string_view text, LogLevel& value) {
  value = choose<LogLevel>(text, {"trace", "debug", "info", "warn", "error", "off"});
}

template <std::unsigned_integral Number>
void read(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) throw Expected{"a whole number"};
}

void read(std::string_view text, std::chrono::milliseconds& value) {
  unsigned count = 0;
  read(text, count);
  value = std::chrono::milliseconds(count);
}

template <class Value>
void read(std::string_view text, std::optional<Value>& value) {
  read(text, value.emplace());
}

}  // namespace

OptionList::OptionList(const char* const* options) {
  for (; options != nullptr && *options != nullptr; ++options) {
    const std::string_view option = *options;
    const std::size_t equals = option.find('=');
    if (equals == std::string_view::npos)
      throw OptionError(formatted("option {} is not of the form name=value", in_quotes(option)));
    options_.emplace_back(option.substr(0, equals), option.substr(equals + 1));
  }
}

std::vector<std::string_view> OptionList::take_all(std::string_view name) {
  std::vector<std::string_view> values;
  for (const auto& option : options_)
    if (option.first == name) values.push_back(option.second);
  std::erase_if(options_, [&](const auto& option) { return option.first == name; });
  return values;
}

template <class Target>
void OptionList::take(std::string_view name, Target& target) {
  for (const std::string_view text : take_all(name)) {
    try {
      read(text, target);
    } catch (const Expected& expected) {
      throw OptionError(formatted("{} must be {}, not {}", name, expected.what, in_quotes(text)));
    }
  }
}

CompileOptions OptionList::take_compile_options() {
  CompileOptions options;
  take("arch", options.arch);
  take("name", options.name);
  take("opt_level", options.opt_level);
  take("interleave", options.interleave);
  take("preoptimized", options.preoptimized);
  take("split", options.split);
  take("retarget", options.retarget);
  take("code_object_version", options.code_object_version);
  take("wave_size", options.wave_size);
  take("spills", options.spills);
  for (const std::string_view path : take_all("link"))
    options.link.push_back({.name = std::string(path), .ir = read_file(path)});
  for (const std::string_view name : take_all("only")) options.only.emplace_back(name);
  // `KERNEL:NAME=VALUE`, where the kernel may be `*`.
  std::erase_if(options_, [&](const auto& option) {
    const auto& [name, value] = option;
    const std::size_t colon = name.rfind(':');
    if (colon == std::string_view::npos) return false;
    options.kernels[std::string(name.substr(0, colon))].set(name.substr(colon + 1), value);
    return true;
  });
  return options;
}

CompilerOptions OptionList::take_compiler_options() {
  CompilerOptions options;
  take("jobs", options.jobs);
  take("cache", options.cache);
  take("cache_dir", options.cache_dir);
  take("cache_max_size", options.cache_max_size);
  take("memory_cache_max_size", options.memory_cache_max_size);
  take("remote_cache", options.remote_cache);
  take("remote_secret", options.remote_secret);
  take("device_libs", options.device_libs);
  take("isolate", options.isolate);
  take("timeout_ms", options.timeout);
  take("memory_limit", options.memory_limit);
  take("dump", options.dump);
  take("dump_dir", options.dump_dir);
  take("override_dir", options.override_dir);
  take("trace", options.trace);
  take("log", options.log.level);
  return options;
}

DeviceOptions OptionList::take_device_options() {
  DeviceOptions options;
  take("device", options.kind);
  take("ordinal", options.ordinal);
  take("arch", options.arch);
  take("check", options.check);
  take("run_optimized", options.run_optimized);
  take("hip_library", options.hip_library);
  take("hsa_library", options.hsa_library);
  return options;
}

LoadOptions OptionList::take_load_options() {
  LoadOptions options;
  take("lazy", options.lazy);
  return options;
}

void OptionList::expect_no_more() const {
  if (!options_.empty())
    throw OptionError(formatted("this call has no option {}", in_quotes(options_.front().first)));
}

}  // namespace wavejit
