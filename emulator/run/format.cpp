#include "emulator/run/format.h"

#include <algorithm>
#include <cstdio>

namespace wavejit::emulator {
namespace {

/// The C library builds a long number on the stack, and a lane's is small.
constexpr int most_width = 1024;

struct Conversion {
  std::string flags = "%";
  int width = 0;
  int precision = -1;
  unsigned count = 1;
  unsigned bytes = 4;
  char letter = 0;
};

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

int take_number(std::string_view& text, PrintfArguments& arguments) {
  if (take(text, "*")) {
    const auto value = static_cast<int>(arguments.integer(0).value_or(0));
    arguments.next();
    return std::clamp(value, -most_width, most_width);
  }
  int value = 0;
  for (; !text.empty() && text.front() >= '0' && text.front() <= '9'; text.remove_prefix(1))
    value = std::min(value * 10 + text.front() - '0', most_width);
  return value;
}

/// `text` starts after the percent sign.
Conversion take_conversion(std::string_view& text, PrintfArguments& arguments) {
  Conversion conversion;
  const std::size_t flags = std::min(text.find_first_not_of("-+ #0"), text.size());
  conversion.flags += text.substr(0, flags);
  text.remove_prefix(flags);
  conversion.width = take_number(text, arguments);
  if (take(text, ".")) conversion.precision = take_number(text, arguments);
  if (take(text, "v")) conversion.count = std::clamp(take_number(text, arguments), 1, 16);
  if (take(text, "hh"))
    conversion.bytes = 1;
  else if (take(text, "hl"))
    conversion.bytes = 4;
  else if (take(text, "h"))
    conversion.bytes = 2;
  else if (std::ranges::any_of(std::initializer_list<const char*>{"ll", "l", "z", "j", "t", "L"},
                               [&](const char* length) { return take(text, length); }))
    conversion.bytes = 8;
  if (!text.empty()) {
    conversion.letter = text.front();
    text.remove_prefix(1);
  }
  return conversion;
}

template <class T>
std::string print(const Conversion& conversion, std::string_view letters, T value) {
  const std::string format = conversion.flags + "*.*" + std::string(letters);
  const auto into = [&](char* out, std::size_t size) {
    return std::snprintf(out, size, format.c_str(), conversion.width, conversion.precision, value);
  };
  std::string text(std::max(into(nullptr, 0), 0), '\0');
  into(text.data(), text.size() + 1);
  return text;
}

std::optional<std::string> convert(const Conversion& conversion, PrintfArguments& arguments) {
  const std::string letter(1, conversion.letter);
  const auto is_one_of = [&](std::string_view letters) {
    return letters.find(conversion.letter) != std::string_view::npos;
  };
  const unsigned element_bytes = conversion.count > 1 ? conversion.bytes : 0;
  if (is_one_of("s")) {
    const auto text = arguments.text();
    return text ? std::optional(print(conversion, "s", text->c_str())) : std::nullopt;
  }
  if (is_one_of("aAeEfFgG")) {
    const std::optional<double> value = arguments.real(element_bytes);
    return value ? std::optional(print(conversion, letter, *value)) : std::nullopt;
  }
  const auto value = is_one_of("cdiopuxX") ? arguments.integer(element_bytes) : std::nullopt;
  if (!value) return {};
  if (is_one_of("c")) return print(conversion, "c", static_cast<int>(*value));
  if (is_one_of("p")) return print(conversion, "p", reinterpret_cast<void*>(*value));
  const unsigned unused = 64 - conversion.bytes * 8;
  if (is_one_of("di"))
    return print(conversion, "lld", static_cast<long long>(*value << unused) >> unused);
  return print(conversion, "ll" + letter,
               static_cast<unsigned long long>(*value << unused >> unused));
}

}  // namespace

std::string format_printf(std::string_view format, PrintfArguments& arguments) {
  std::string out;
  for (std::size_t at = 0; (at = format.find('%')) != std::string_view::npos;) {
    out += format.substr(0, at);
    const std::string_view from_percent = format.substr(at);
    format.remove_prefix(at + 1);
    if (take(format, "%")) {
      out += '%';
      continue;
    }
    const Conversion conversion = take_conversion(format, arguments);
    const std::string spelling(from_percent.substr(0, from_percent.size() - format.size()));
    for (unsigned i = 0; i < conversion.count; ++i)
      out += (i == 0 ? "" : ",") + convert(conversion, arguments).value_or(spelling);
    arguments.next();
  }
  return out += format;
}

}  // namespace wavejit::emulator
