#include "emulator/check/leeway.h"

#include "emulator/ops/minifloat.h"
#include "support/text.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace wavejit::emulator {
namespace {

using Bytes = std::span<const std::byte>;

struct Type {
  const char* name;
  unsigned bytes;
  int precision = 0;  ///< 0 for an integer.
  int most_exponent = 0;
};

/// In the order of `Element`.
constexpr auto types = std::to_array<Type>({{"f32", 4, 24, 128},
                                            {"f16", 2, 11, 16},
                                            {"bf16", 2, 8, 128},
                                            {"f64", 8, 53, 1024},
                                            {"i32", 4},
                                            {"i8", 1},
                                            {"i16", 2},
                                            {"i64", 8}});

std::uint64_t bits_at(Bytes bytes, const Type& type, std::size_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * type.bytes],
              std::min<std::size_t>(type.bytes, bytes.size() - index * type.bytes));
  return bits;
}

std::int64_t to_integer(std::uint64_t bits, const Type& type) {
  const unsigned shift = 64 - 8 * type.bytes;
  return static_cast<std::int64_t>(bits << shift) >> shift;
}

double to_real(std::uint64_t bits, const Type& type) {
  if (type.bytes == 8) return std::bit_cast<double>(bits);
  if (type.bytes == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return decode_minifloat(bits, type.precision == 11 ? Format::f16 : Format::bf16);
}

class Comparison {
public:
  Comparison(Bytes before, Bytes of_ir, Bytes of_code, const Leeway& leeway, const Type& type)
      : before_(before), of_ir_(of_ir), of_code_(of_code), leeway_(leeway), type_(type) {}

  [[nodiscard]] std::size_t end_of_element(std::size_t offset) const {
    return (offset / type_.bytes + 1) * type_.bytes;
  }

  bool allows(std::size_t offset) {
    const std::uint64_t x = bits_at(of_ir_, type_, offset / type_.bytes);
    const std::uint64_t y = bits_at(of_code_, type_, offset / type_.bytes);
    if (type_.precision == 0)
      return leeway_.level == Leeway::Level::approximate && std::max(x, y) - std::min(x, y) == 1;
    const double a = to_real(x, type_);
    const double b = to_real(y, type_);
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
    if (leeway_.level == Leeway::Level::approximate) return is_close(a, b);
    return leeway_.level == Leeway::Level::zero_sign && a == b;
  }

  [[nodiscard]] std::string describe(std::size_t offset) const {
    const std::size_t index = offset / type_.bytes;
    const auto show = [&](Bytes bytes) {
      const std::uint64_t bits = bits_at(bytes, type_, index);
      const std::string number = type_.precision == 0 ? formatted("{}", to_integer(bits, type_))
                                 : type_.bytes == 8
                                     ? formatted("{}", to_real(bits, type_))
                                     : formatted("{}", static_cast<float>(to_real(bits, type_)));
      return formatted("{} ({:#0{}x})", number, bits, 2 + 2 * type_.bytes);
    };
    return formatted("element {} ({}): the IR gives {}, and the machine code {}", index, type_.name,
                     show(of_ir_), show(of_code_));
  }

private:
  bool is_close(double a, double b) {
    const double least_normal = std::ldexp(1, 2 - type_.most_exponent);
    if (std::max(std::abs(a), std::abs(b)) <= least_normal && (a == 0 || b == 0))
      return true;  // flushed
    const double largest =
        std::ldexp(1 - std::ldexp(1, -type_.precision), type_.most_exponent - 1) * 2;
    a = std::clamp(a, -largest, largest);
    b = std::clamp(b, -largest, largest);
    const double tolerance = std::ldexp(1, -std::min(leeway_.precision / 2, type_.precision - 2));
    // A sum that cancels keeps the error of its terms, so the usual size of a result counts too.
    const double error = std::abs(a - b) / tolerance;
    return error <= std::max({std::abs(a), std::abs(b), least_normal}) || error <= usual_size();
  }

  /// The median of the nonzero results.
  double usual_size() {
    if (usual_size_) return *usual_size_;
    std::vector<double> sizes;
    for (std::size_t index = 0; index < of_ir_.size() / type_.bytes; ++index) {
      const std::uint64_t bits = bits_at(of_ir_, type_, index);
      const double size = std::abs(to_real(bits, type_));
      if (bits != bits_at(before_, type_, index) && std::isnormal(size)) sizes.push_back(size);
    }
    const auto middle = sizes.begin() + std::ssize(sizes) / 2;
    std::ranges::nth_element(sizes, middle);
    return usual_size_.emplace(sizes.empty() ? 0 : *middle);
  }

  Bytes before_;
  Bytes of_ir_;
  Bytes of_code_;
  const Leeway& leeway_;
  const Type& type_;
  std::optional<double> usual_size_;
};

}  // namespace

std::optional<std::string> first_difference(Bytes before, Bytes of_ir, Bytes of_code,
                                            const Leeway& leeway) {
  const unsigned elements = leeway.elements != 0 ? leeway.elements : Leeway::bit(Element::i8);
  std::vector<Comparison> readings;
  for (unsigned index = 0; index < types.size(); ++index)
    if ((elements >> index & 1) != 0)
      readings.emplace_back(before, of_ir, of_code, leeway, types[index]);
  for (std::size_t offset = 0; offset < of_ir.size();) {
    offset =
        std::ranges::mismatch(of_ir.subspan(offset), of_code.subspan(offset)).in1 - of_ir.begin();
    if (offset == of_ir.size()) break;
    const auto reading =
        std::ranges::find_if(readings, [&](Comparison& it) { return it.allows(offset); });
    if (reading == readings.end()) return readings.front().describe(offset);
    offset = reading->end_of_element(offset);
  }
  return std::nullopt;
}

}  // namespace wavejit::emulator
