#include "c_api/option_list.h"

#include "support/device_option_table.h"
#include "support/files.h"
#include "support/option_table.h"
#include "support/option_text.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <algorithm>

namespace wavejit {

OptionList::OptionList(const char* const* options, c_api::LibrariesInMemory* in_memory)
    : in_memory_(in_memory) {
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

template <class Value>
void OptionList::take(const OptionRow& row, Value& value) {
  for (const std::string_view text : take_all(row.name)) {
    try {
      from_text(row, text, value);
    } catch (const BadValue& expected) {
      throw OptionError(
          formatted("{} must be {}, not {}", row.name, expected.what(), in_quotes(text)));
    }
  }
}

void OptionList::take(const OptionRow& row, std::vector<Library>& libraries) {
  for (const std::string_view name : take_all(row.name)) {
    auto bytes = in_memory_ != nullptr ? in_memory_->find(name) : std::nullopt;
    libraries.push_back({std::string(name), bytes ? *std::move(bytes) : read_file(name)});
  }
}

/// `KERNEL:NAME=VALUE`, where the kernel may be `*`.
void OptionList::take(const OptionRow& /*row*/, std::map<std::string, KernelOptions>& kernels) {
  std::erase_if(options_, [&](const auto& option) {
    const auto& [name, value] = option;
    const std::size_t colon = name.rfind(':');
    if (colon == std::string_view::npos) return false;
    kernels[std::string(name.substr(0, colon))].set(name.substr(colon + 1), value);
    return true;
  });
}

template <class Options>
Options OptionList::take() {
  Options options;
  for_each_option(options, [this](const OptionRow& row, auto& value) { this->take(row, value); });
  return options;
}

template CompileOptions OptionList::take();
template CompilerOptions OptionList::take();
template DeviceOptions OptionList::take();
template LoadOptions OptionList::take();

void OptionList::expect_no_more() const {
  if (!options_.empty())
    throw OptionError(formatted("this call has no option {}", in_quotes(options_.front().first)));
}

}  // namespace wavejit
