// An access must not fall between the rows of an array that was passed with its strides.
#pragma once

#include "emulator/check/access.h"
#include "emulator/check/finding.h"
#include "runtime/backend.h"

#include <optional>
#include <span>

namespace wavejit::emulator {

std::optional<Finding> check_gaps(std::span<const backend::BufferArgument> buffers,
                                  const CheckedAccess& access);

}  // namespace wavejit::emulator
