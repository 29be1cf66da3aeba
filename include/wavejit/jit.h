#pragma once

#include <wavejit/compiler.h>
#include <wavejit/device.h>
#include <wavejit/export.h>
#include <wavejit/module.h>
#include <wavejit/options.h>

#include <filesystem>
#include <string_view>

namespace wavejit {

struct JitOptions {
  /// If its `log` is left unset, it takes the compiler's.
  DeviceOptions device{};
  CompilerOptions compiler{};
};

struct LoadOptions {
  /// Compiles a kernel or global when it is first asked for, along with the kernels that share
  /// mutable globals with it. A kernel's compile errors then come from `Module::kernel`.
  bool lazy = false;
  /// For a device that verifies: the code that another compiler made of this IR, to judge in place
  /// of ours.
  std::optional<CodeObject> against{};
};

/// What this machine has for wavejit to use, in the order in which it looks.
struct Survey {
  struct Find {
    std::string kind;  ///< `hip`, `hsa` or `device-libs`.
    std::string path;  ///< Empty if none of its kind was found.
    bool used = false;
    std::string reason;  ///< Why it is not used.
  };
  std::vector<Find> runtimes;
  std::vector<DeviceInfo> gpus;
  std::vector<Find> device_libraries;
};

/// Starts the runtimes that it finds. Having no GPU, or no runtime, is not an error.
WAVEJIT_API Survey survey(const JitOptions& options = {});

/// A compiler and a device. Cheap to copy and thread-safe. Its modules may outlive it.
class WAVEJIT_API Jit {
public:
  explicit Jit(const JitOptions& options = {});
  /// Lets several devices share one compiler, with its threads and caches.
  Jit(Device device, Compiler compiler);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Compiler& compiler() const { return compiler_; }
  [[nodiscard]] Target target() const { return device_.target(); }

  /// Compiles what `Compiler` takes for the device, or finds it in the cache, and loads it. An
  /// empty `options.arch` means the device's own. A saved HSACO or bundle is loaded with no
  /// compile.
  [[nodiscard]] Module load(std::string_view input, const CompileOptions& options = {},
                            const LoadOptions& load_options = {}) const;
  [[nodiscard]] Module load_file(const std::filesystem::path& path,
                                 const CompileOptions& options = {},
                                 const LoadOptions& load_options = {}) const;

private:
  Device device_;
  Compiler compiler_;
};

}  // namespace wavejit
