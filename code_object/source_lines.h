#pragma once

#include <cstdint>
#include <string>

namespace wavejit {

/// Where a linked code object's debug information says that an instruction came from, such as
/// `scan.hip:12:5`. Empty if it does not say.
std::string source_position_at(const std::string& image, std::uint64_t address);

}  // namespace wavejit
