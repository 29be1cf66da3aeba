// The formatting of device printf.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wavejit::emulator {

/// Each way of calling printf on a GPU packs the arguments differently. Unset means none is left.
class PrintfArguments {
public:
  virtual ~PrintfArguments() = default;
  /// A vector comes an element at a time, each of `bytes`. For a scalar, `bytes` is 0.
  virtual std::optional<std::uint64_t> integer(unsigned bytes) = 0;
  virtual std::optional<double> real(unsigned bytes) = 0;
  virtual std::optional<std::string> text() = 0;
  /// Comes after each conversion.
  virtual void next() {}
};

/// C's conversions, and OpenCL's vectors. One that is malformed, or has no argument, stays as it
/// is.
std::string format_printf(std::string_view format, PrintfArguments& arguments);

}  // namespace wavejit::emulator
