#pragma once

#include <wavejit/device.h>
#include <wavejit/export.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace wavejit {

namespace detail {
class ArgumentPacker;
}  // namespace detail

/// One argument of a launch. A C++ value converts to it, and must then match the kernel's parameter
/// in kind and size: a `double` is no `float`, and an `int` is neither a `float` nor an `i64`.
/// It holds a copy of a value, a share in a `Buffer`, and only the address of host memory.
class WAVEJIT_API Argument {
public:
  // NOLINTBEGIN(google-explicit-constructor): converting is what this type is for
  Argument(const Buffer& buffer) : kind_(Kind::buffer), buffer_(buffer) {}
  Argument(std::nullptr_t) : kind_(Kind::pointer) {}

  /// An address that the device can reach. On an emulated device, that is any host pointer.
  template <class Pointer>
    requires std::is_pointer_v<std::remove_cvref_t<Pointer>>
  Argument(Pointer&& pointer) : kind_(Kind::pointer), address_(pointer) {}

  /// Host memory as a buffer: see `host`. A `std::array` also serves for a value of its size.
  template <HostRange Range>
  Argument(Range&& range)
      : Argument(host(std::ranges::data(range), std::span(range).size_bytes())) {
    using Type = std::remove_cvref_t<Range>;
    if constexpr (requires { std::tuple_size<Type>::value; }) store(&range, sizeof(Type));
  }

  /// A number, an enumerator, or a struct by value.
  template <class T>
    requires(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !HostRange<const T&>)
  Argument(const T& value)
      : kind_(std::is_integral_v<T> || std::is_enum_v<T> ? Kind::integer
              : std::is_floating_point_v<T>              ? Kind::real
                                                         : Kind::bytes) {
    store(&value, sizeof value);
  }
  // NOLINTEND(google-explicit-constructor)

  /// A number that takes the type of the kernel's parameter, `half` and `bfloat` included. The
  /// launch refuses one that is out of range. IR integers have no sign, so an `i8` takes -128 to
  /// 255. A pointer parameter takes no number.
  template <std::integral T>
  static Argument number(T value) {
    static_assert(sizeof(T) <= sizeof(std::uint64_t));
    const auto bits = static_cast<std::uint64_t>(+value);
    const bool negative = std::cmp_less(+value, 0);
    return whole_number(negative ? -bits : bits, negative);
  }
  /// Fits only a floating-point parameter, and is rounded to the nearest value of its type.
  static Argument number(double value);
  /// Reads `-3`, `0x1f`, `2.5e-3`, `inf`, `nan`, `true` or `false`. Else throws `OptionError`.
  static Argument number(std::string_view text);

  /// A pointer that the caller holds as a number.
  static Argument address(std::uintptr_t address) { return {reinterpret_cast<void*>(address)}; }

  /// The bytes of a by-value parameter of any type that has this size.
  static Argument bytes(const void* data, std::size_t size);

  /// Host memory as a buffer. An emulated device uses it in place. For a GPU, the launch copies it
  /// in, waits for the kernel and copies it back, unless it is const; a `Buffer` avoids those
  /// costs.
  static Argument host(void* data, std::size_t size);
  static Argument host(const void* data, std::size_t size);

private:
  friend class detail::ArgumentPacker;

  enum class Kind : std::uint8_t {
    integer,
    real,
    bytes,
    natural_number,
    negative_number,
    real_number,
    buffer,
    pointer,
    host,
    const_host,
  };

  explicit Argument(Kind kind) : kind_(kind) {}
  static Argument whole_number(std::uint64_t magnitude, bool negative);
  void store(const void* data, std::size_t size);
  [[nodiscard]] std::span<const std::byte> value() const;

  Kind kind_;
  Buffer buffer_;
  const volatile void* address_ = nullptr;
  std::size_t extent_ = 0;  // of host memory
  std::size_t value_size_ = 0;
  std::array<std::byte, 64> small_value_{};  // so that most launches allocate nothing
  std::vector<std::byte> large_value_;
};

}  // namespace wavejit
