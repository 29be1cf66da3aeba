// Turns a function of one lane's values into a loop over a wave, for the host's vector units.
#pragma once

#include "emulator/isa/wave.h"

#include <bit>
#include <type_traits>
#include <utility>

namespace wavejit::emulator::isa {

/// Each pointer is to a row of lanes. The upper words of a 64-bit value are the next row.
using Loop = void (*)(u32* result, const u32* const* sources, unsigned lanes);

inline bool has_wide_vectors() {
  static const bool has = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                          __builtin_cpu_supports("bmi2");
  return has;
}

/// Every processor that has the first three has F16C.
#define WAVEJIT_WIDE_VECTORS gnu::target("avx2,fma,bmi2,f16c"), gnu::flatten

template <class T>
T read_lane(const u32* source, unsigned lane) {
  if constexpr (sizeof(T) == 8)
    return std::bit_cast<T>(source[lane] | u64{source[row + lane]} << 32);
  else
    return std::bit_cast<T>(source[lane]);
}

template <class T>
void write_lane(u32* result, unsigned lane, T value) {
  if constexpr (sizeof(T) == 8) {
    result[lane] = std::bit_cast<u64>(value);
    result[row + lane] = std::bit_cast<u64>(value) >> 32;
  } else if constexpr (std::is_floating_point_v<T>) {
    result[lane] = std::bit_cast<u32>(value);
  } else {
    result[lane] = value;
  }
}

template <class Function, class... Parameters>
struct Lanewise {
  template <std::size_t... Index>
  static void run(u32* __restrict result, const u32* const* sources, unsigned lanes,
                  std::index_sequence<Index...>) {
    const std::array own{sources[Index]...};
    for (unsigned lane = 0; lane < (lanes & ~31U); ++lane)
      write_lane(result, lane, Function()(read_lane<Parameters>(own[Index], lane)...));
  }
  [[gnu::cold]] static void plain(u32* result, const u32* const* sources, unsigned lanes) {
    run(result, sources, lanes, std::index_sequence_for<Parameters...>());
  }
  [[WAVEJIT_WIDE_VECTORS]] static void wide(u32* __restrict result, const u32* const* sources,
                                            unsigned lanes) {
    run(result, sources, lanes, std::index_sequence_for<Parameters...>());
  }
};

template <class Function, class Owner, class Result, class... Parameters>
Loop loop_for(Result (Owner::*)(Parameters...) const) {
  using Loops = Lanewise<Function, Parameters...>;
  return has_wide_vectors() ? Loops::wide : Loops::plain;
}

/// For a lambda with no captures.
template <class Function>
Loop each(Function /*function*/) {
  return loop_for<Function>(&Function::operator());
}

}  // namespace wavejit::emulator::isa
