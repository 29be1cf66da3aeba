#pragma once

#include <wavejit/code_object.h>
#include <wavejit/compiler.h>
#include <wavejit/export.h>
#include <wavejit/options.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

/// One module's code for several GPUs, stored as a clang offload bundle. Immutable.
class WAVEJIT_API Bundle {
public:
  /// Throws `OptionError` if there is no entry, or if two have the same target id.
  explicit Bundle(std::vector<CodeObject> entries);

  /// Compiles for every target id at once; `options.arch` is not used. A repeated one counts once.
  /// If any target fails, throws the error of the first that did, in the order given.
  static Bundle compile(const Compiler& compiler, std::string_view ir,
                        const std::vector<std::string>& archs, const CompileOptions& options = {});

  /// Whether the bytes start as a bundle does, compressed or not.
  static bool is_bundle(std::string_view bytes);
  /// Reads a bundle's AMD GPU entries, or a bare HSACO as a bundle of one. Throws `ParseError`.
  static Bundle from_bytes(std::string_view bytes);
  static Bundle from_file(const std::filesystem::path& path);

  /// In the order given or stored.
  [[nodiscard]] const std::vector<CodeObject>& entries() const { return entries_; }
  /// The entry that best fits a GPU with this target id: its own processor before a generic one.
  /// Throws a `DeviceError` that lists the entries if none runs there.
  [[nodiscard]] const CodeObject& select(std::string_view arch) const;

  /// What `clang-offload-bundler` lists and HIP loads. Entries that set features are stored first,
  /// and generic ones last. Equal entries give equal bytes.
  [[nodiscard]] std::string to_bytes() const;
  /// Writes the file whole or not at all.
  void save(const std::filesystem::path& path) const;

private:
  std::vector<CodeObject> entries_;
};

}  // namespace wavejit
