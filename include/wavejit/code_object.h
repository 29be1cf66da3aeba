#pragma once

#include <wavejit/export.h>
#include <wavejit/kernel_info.h>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit {

/// Where a compile's result came from. `partial`: some of its units were cached.
enum class CacheStatus { off, miss, partial, memory, disk, remote };

WAVEJIT_API std::string_view to_string(CacheStatus status);

/// One step of `SpillPolicy::retry`. Each builds on the earlier ones that helped.
struct RepairAttempt {
  std::string kernel;
  std::string change;  ///< Such as `less unrolling`. A kernel's first is `no change`.
  std::uint32_t scratch_bytes = 0;
  std::uint32_t vgprs = 0;
  std::uint32_t occupancy = 0;
  bool kept = false;

  bool operator==(const RepairAttempt&) const = default;
};

/// How one call to a `Compiler` went.
struct CompileReport {
  std::string key;  ///< The content hash, in hex.
  CacheStatus cache = CacheStatus::off;
  unsigned partitions = 0;
  std::vector<std::string> compiled_kernels;  ///< Those that no cache held.
  /// `total` is the caller's wait. The other stages are summed over all threads.
  std::map<std::string, double> timings_ms;
  std::vector<std::string> warnings;
  /// For each loop, whether it was interleaved and by how much, or why not. None with hints off.
  std::vector<std::string> remarks;
  std::vector<RepairAttempt> repairs;
  /// The GCN or optimised IR that `CompileOptions::emit` asked for; else empty.
  std::string listing;
};

namespace detail {
struct CodeImage;
}  // namespace detail

/// A linked, checked HSACO. Immutable, cheap to copy and safe to share between threads.
class WAVEJIT_API CodeObject {
public:
  /// Reads any HSACO of code object version 3 or later. Throws `ParseError` if it is not one.
  static CodeObject from_bytes(std::string bytes);
  static CodeObject from_file(const std::filesystem::path& path);

  /// For wavejit's own use.
  CodeObject(std::shared_ptr<const detail::CodeImage> image,
             std::shared_ptr<const CompileReport> report);

  /// Stays valid, at one address, while any copy of this object lives.
  [[nodiscard]] std::string_view bytes() const;
  /// The target id, such as `gfx90a:xnack-`.
  [[nodiscard]] const std::string& arch() const;
  [[nodiscard]] unsigned code_object_version() const;
  [[nodiscard]] const std::vector<KernelInfo>& kernels() const;
  /// Throws an `OptionError` that lists the kernels if none has this name.
  [[nodiscard]] const KernelInfo& kernel(std::string_view name) const;
  [[nodiscard]] const std::vector<GlobalInfo>& globals() const;
  /// The same code, whose occupancy counts the dynamic LDS that its launches will ask for.
  [[nodiscard]] CodeObject with_dynamic_lds(std::uint32_t bytes) const;
  /// Null for an object that was read and not compiled.
  [[nodiscard]] const CompileReport* report() const { return report_.get(); }

  /// One line of JSON: the target, the kernels and, if there is one, the report.
  /// Each of `labels` is one more field, which holds a string or null.
  [[nodiscard]] std::string
  to_json(const std::map<std::string, std::optional<std::string>>& labels = {}) const;
  /// An aligned table of each kernel's registers, scratch, LDS and occupancy, then any repairs.
  [[nodiscard]] std::string to_table(bool colour = false) const;

  /// Writes the file whole or not at all.
  void save(const std::filesystem::path& path) const;

private:
  std::shared_ptr<const detail::CodeImage> image_;
  std::shared_ptr<const CompileReport> report_;
};

}  // namespace wavejit

// The C++ API passes standard containers, whose layout must be the library's.
#if !defined(__GLIBCXX__) || !_GLIBCXX_USE_CXX11_ABI || defined(_GLIBCXX_DEBUG)
#error "wavejit's C++ API needs libstdc++ with its default ABI. The C API works with any."
#endif
