#pragma once

#include "python/src/binding.h"

#include <vector>

namespace wavejit::python {

/// What a caller's signature says of one parameter.
struct Expectation {
  std::string dtype;  ///< Empty: any.
  bool written = false;
};

/// Turns Python values into a kernel's arguments.
class Launcher {
public:
  /// One value, converted.
  struct Bound {
    Argument argument;
    Object owner;
    bool is_host_memory = false;
  };

  Launcher(Kernel kernel, Device device, std::vector<Expectation> signature);

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  /// From the grid, the block, the stream or `None`, and a dictionary of the other options.
  [[nodiscard]] LaunchConfig configure(const Object& settings) const;
  /// These throw a `LaunchError` that names the argument.
  [[nodiscard]] Bound bind(std::size_t position, const Object& value, const Stream& stream) const;
  [[nodiscard]] std::vector<Bound> bind_all(const Object& given, const Stream& stream) const;
  [[nodiscard]] std::vector<Bound> bind_packed(const Object& packed) const;

private:
  [[nodiscard]] Bound bind_pointer(const Object& value, const Expectation& expected,
                                   const Stream& stream) const;

  Kernel kernel_;
  Device device_;
  std::vector<Expectation> signature_;
};

}  // namespace wavejit::python
