#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace wavejit::emulator {

/// Links one module's host objects into this process, with ORC. Their memory goes when this does.
/// Failures are `DeviceError`s. Not thread-safe.
class Linker {
public:
  Linker();
  ~Linker();

  void add(std::string_view object);
  void* find(const std::string& symbol);

private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace wavejit::emulator
