#pragma once

#include <wavejit/module.h>

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string_view>

// The values of flags. Each reader throws `std::invalid_argument` with what it expected.
namespace wavejit::cli {

/// Decimal, also with leading zeros.
unsigned to_number(std::string_view text, unsigned least, unsigned most);
/// `4096`, `500M` or `1.5GiB`, in powers of 1024.
std::uint64_t to_size(std::string_view text);
std::chrono::milliseconds to_duration(std::string_view seconds);
/// `X[,Y[,Z]]`.
Dim3 to_dimensions(std::string_view text);

}  // namespace wavejit::cli
