#pragma once

#include <cstddef>
#include <cstdint>

namespace wavejit::emulator {

/// The bits that describe an access to the checks.
namespace access {
inline constexpr std::uint32_t read = 1;
inline constexpr std::uint32_t write = 2;
inline constexpr std::uint32_t atomic = 4;
inline constexpr std::uint32_t release = 8;
inline constexpr std::uint32_t copy = 16;  ///< A memcpy, which may take padding along.
inline constexpr std::uint32_t lds = 32;
inline constexpr std::uint32_t stack = 64;
inline constexpr std::uint32_t flat = 128;
inline constexpr std::uint32_t watched = 256;    ///< Volatile.
inline constexpr std::uint32_t unused = 512;     ///< An atomic whose result nothing looks at.
inline constexpr std::uint32_t constant = 1024;  ///< Its origin is a constant of the module.
/// A load in machine code, which looks the same whether or not it is atomic.
inline constexpr std::uint32_t may_be_atomic = 2048;
/// As the size of the object that a pointer came from: look it up.
inline constexpr std::uint64_t unknown_size = ~std::uint64_t{0};
}  // namespace access

struct CheckedAccess {
  std::uint32_t item;
  std::uint32_t place;
  std::uint32_t kind;
  std::uintptr_t address;
  std::uint64_t size;
  std::uintptr_t origin;  ///< The start of the object that the pointer came from, or 0.
  std::uint64_t origin_size;
  const std::byte* stored;
};

}  // namespace wavejit::emulator
