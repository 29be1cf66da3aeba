#pragma once

#include <wavejit/error.h>

#include <cstdint>
#include <functional>
#include <string>

namespace wavejit::emulator {

/// Gives the source position that a device has numbered. It is empty for 0, and if none is known.
using Places = std::function<std::string(std::uint32_t place)>;

/// A bug, and the work-item and source position at which it showed.
struct Finding {
  static constexpr std::uint32_t no_item = ~0U;

  FindingKind kind;
  std::uint32_t item = no_item;
  std::uint32_t place = 0;
  std::string text;
};

}  // namespace wavejit::emulator
