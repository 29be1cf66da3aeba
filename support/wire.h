// The byte form of values in cache entries, cache keys and worker messages. It has no version of
// its own: each use is tied to one build of the library.
//
// A struct takes part by listing its members with WAVEJIT_FIELDS.
#pragma once

#include "support/hash.h"
#include "support/option.h"

#include <wavejit/error.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

/// Gives a struct its `fields`. It names every member, in order, or it does not compile: a new
/// option cannot be left out of a cache key.
#define WAVEJIT_FIELDS(...)                                                                        \
  template <class Self>                                                                            \
  static auto fields(Self& self) {                                                                 \
    auto& [__VA_ARGS__] = self;                                                                    \
    return std::tie(__VA_ARGS__);                                                                  \
  }

namespace wavejit::wire {

/// Specialise this for a type that cannot have a `fields` member, such as a public one.
template <class T>
struct Members {
  template <class Self>
  static auto fields(Self& self) {
    return T::fields(self);
  }
};

/// A base for the `Members` of a struct that has an `option_table`.
template <class Options>
struct MembersInTable {
  template <class Self>
  static auto fields(Self& self) {
    return std::apply([&](const auto&... row) { return std::tie(self.*row.field...); },
                      option_table<Options>);
  }
};

template <>
struct Members<Key> {
  template <class Self>
  static auto fields(Self& self) {
    return std::tie(self.digest);
  }
};

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

template <class T>
void append(std::string& out, const T& value) {
  if constexpr (Scalar<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
    append(out, std::uint64_t{value.size()});
    out += value;
  } else if constexpr (is_instance<T, std::optional>) {
    append(out, value.has_value());
    if (value) append(out, *value);
  } else if constexpr (is_instance<T, std::vector> || is_instance<T, std::map> ||
                       is_instance<T, std::set>) {
    append(out, std::uint64_t{value.size()});
    for (const auto& element : value) append(out, element);
  } else if constexpr (TupleLike<T>) {
    std::apply([&](const auto&... part) { (append(out, part), ...); }, value);
  } else {
    append(out, Members<T>::fields(value));
  }
}

template <class T>
std::string encode(const T& value) {
  std::string out;
  append(out, value);
  return out;
}

class Reader {
public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  void read(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = take(1).front() != 0;
    } else if constexpr (Scalar<T>) {
      std::memcpy(&value, take(sizeof value).data(), sizeof value);
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      value = take(next<std::uint64_t>());
    } else if constexpr (is_instance<T, std::optional>) {
      if (next<bool>()) read(value.emplace());
    } else if constexpr (is_instance<T, std::vector>) {
      // Nothing is reserved, so a false count runs out of bytes before it runs out of memory.
      for (auto count = next<std::uint64_t>(); count > 0; --count) read(value.emplace_back());
    } else if constexpr (is_instance<T, std::set>) {
      for (auto count = next<std::uint64_t>(); count > 0; --count)
        value.insert(next<typename T::key_type>());
    } else if constexpr (is_instance<T, std::map>) {
      for (auto count = next<std::uint64_t>(); count > 0; --count)
        read(value[next<typename T::key_type>()]);
    } else if constexpr (TupleLike<T>) {
      std::apply([&](auto&... part) { (read(part), ...); }, value);
    } else {
      auto members = Members<T>::fields(value);
      read(members);
    }
  }

  template <class T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  void expect_end() const {
    if (!rest_.empty()) throw ParseError("a record has bytes past its end");
  }

private:
  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw ParseError("a record is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

/// Throws `ParseError` unless `bytes` is exactly one value. A `string_view` points into `bytes`.
template <class T>
T decode(std::string_view bytes) {
  Reader reader(bytes);
  T value = reader.next<T>();
  reader.expect_end();
  return value;
}

}  // namespace wavejit::wire
