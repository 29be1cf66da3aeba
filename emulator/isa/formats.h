// The float formats that mnemonics name.
#pragma once

#include "emulator/ops/minifloat.h"

#include <llvm/ADT/StringSwitch.h>

#include <optional>

namespace wavejit::emulator::isa {

inline std::optional<Format> float_format_named(llvm::StringRef name, bool fnuz) {
  return llvm::StringSwitch<std::optional<Format>>(name)
      .Case("f32", Format::f32)
      .Case("f16", Format::f16)
      .Case("bf16", Format::bf16)
      .Case("fp8", fnuz ? Format::fp8_fnuz : Format::fp8)
      .Case("bf8", fnuz ? Format::bf8_fnuz : Format::bf8)
      .Case("fp6", Format::fp6)
      .Case("bf6", Format::bf6)
      .Case("fp4", Format::fp4)
      .Default(std::nullopt);
}

}  // namespace wavejit::emulator::isa
