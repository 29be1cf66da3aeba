#include "emulator/isa/vector_ops.h"

#include <cmath>

namespace wavejit::emulator::isa {
namespace {

/// Each condition is the outcomes for which it holds.
enum Outcome : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

template <class T, unsigned Holds>
Loop comparison() {
  return each([](T a, T b) {
    if constexpr ((Holds & unordered) != 0)
      return !((~Holds & less && a < b) || (~Holds & equal && a == b) ||
               (~Holds & greater && a > b));
    else
      return (Holds & less && a < b) || (Holds & equal && a == b) || (Holds & greater && a > b);
  });
}

/// `types` are the suffixes of the mnemonics, each with its signature.
template <class T>
void add_conditions(VectorOps& ops,
                    std::initializer_list<std::pair<std::string, StringRef>> types) {
  // In the order of their outcomes' bits.
  static constexpr std::array for_floats{"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                         "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
  static constexpr std::array for_integers{"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};
  constexpr bool is_float = std::is_floating_point_v<T>;
  const auto loops = []<unsigned... Holds>(std::integer_sequence<unsigned, Holds...>) {
    return std::array{comparison<T, Holds>()...};
  }(std::make_integer_sequence<unsigned, is_float ? 16 : 8>());
  for (const auto& [type, signature] : types) {
    for (unsigned holds = 0; holds < loops.size(); ++holds)
      ops.add("cmp_" + std::string(is_float ? for_floats.at(holds) : for_integers.at(holds)) + "_" +
                  type,
              {signature, loops[holds]});
    if (is_float) ops.add("cmp_t_" + type, {signature, loops.back()});
  }
}

template <unsigned Width, unsigned MantissaBits, class Bits>
bool is_in_classes(Bits bits, u32 classes) {
  const Bits sign = Bits{1} << (Width - 1);
  const Bits least_normal = Bits{1} << MantissaBits;
  const Bits infinity = sign - least_normal;
  const Bits magnitude = bits & (sign - 1);
  const unsigned size = (magnitude != 0) + (magnitude >= least_normal) + (magnitude == infinity);
  // The two kinds of NaN come first, and then the others from -infinity up.
  unsigned own = bits & sign ? 5 - size : 6 + size;
  if (magnitude > infinity) own = magnitude >> (MantissaBits - 1) & 1;
  return (classes >> own & 1) != 0;
}

}  // namespace

void add_comparisons(VectorOps& ops) {
  add_conditions<float>(ops, {{"f16", "m:hh"}, {"f32", "m:ff"}});
  add_conditions<double>(ops, {{"f64", "m:dd"}});
  add_conditions<u32>(ops, {{"u16", "m:ww"}, {"u32", "m:uu"}});
  add_conditions<i32>(ops, {{"i16", "m:ss"}, {"i32", "m:ii"}});
  add_conditions<u64>(ops, {{"u64", "m:UU"}});
  add_conditions<i64>(ops, {{"i64", "m:II"}});
  ops.add("cmp_class_f16", "m:kw",
          [](u32 a, u32 classes) { return is_in_classes<16, 10>(a, classes); });
  ops.add("cmp_class_f32", "m:uu",
          [](u32 a, u32 classes) { return is_in_classes<32, 23>(a, classes); });
  ops.add("cmp_class_f64", "m:cu",
          [](u64 a, u32 classes) { return is_in_classes<64, 52>(a, classes); });
}

}  // namespace wavejit::emulator::isa
