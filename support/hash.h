#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>

namespace wavejit {

/// A BLAKE3 digest.
struct Key {
  std::array<std::uint8_t, 32> digest{};

  [[nodiscard]] std::string hex() const;
  [[nodiscard]] std::string_view bytes() const {
    return {reinterpret_cast<const char*>(digest.data()), digest.size()};
  }
  auto operator<=>(const Key&) const = default;
};

/// Hashes each part with its length, so that bytes cannot move between parts unnoticed.
Key hash_parts(std::initializer_list<std::string_view> parts);

struct KeyHasher {
  std::size_t operator()(const Key& key) const noexcept {
    std::size_t value = 0;
    std::memcpy(&value, key.digest.data(), sizeof value);
    return value;
  }
};

}  // namespace wavejit
