#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wavejit {

/// Owns a file descriptor.
class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  /// Gives it up without closing it.
  int release() { return std::exchange(number_, -1); }

private:
  int number_ = -1;
};

/// The text for an `errno` value.
std::string system_message(int error_number);

/// Equal for all the names and descriptors of one file.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;
std::optional<FileIdentity> identity_of(const std::filesystem::path& path);
std::optional<FileIdentity> identity_of(int descriptor);

/// Reads to the end. Throws `IoError`, or `LimitError` past `max_size`; both give `name`.
std::string read_all(int descriptor, const std::filesystem::path& name, std::uint64_t max_size);

/// Reads, and never maps: another machine may replace a file on a shared file system.
/// Throws `IoError`, or `LimitError` past `max_size`.
std::string read_file(const std::filesystem::path& path,
                      std::uint64_t max_size = std::uint64_t{4} << 30U);

/// Writes all of `bytes`, through interruptions. Returns false with `errno` set on failure.
bool write_all(int descriptor, std::string_view bytes);

/// A file's new contents, which take the place of the old ones only at `commit`. A symbolic link is
/// followed. A device or pipe is written at once. Throws `IoError`.
class PendingFile {
public:
  PendingFile(const std::filesystem::path& path, std::string_view bytes);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  void commit();
  /// The file that it replaces; empty for a device or pipe.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }

private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
};

/// Writes the file whole, or leaves what was there.
inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  PendingFile(path, bytes).commit();
}

/// Makes the folder and its parents, if need be. Throws `IoError`.
void make_folder(const std::filesystem::path& path);

/// The paths that exist and match, in order. Only `*` is special.
std::vector<std::filesystem::path> expand_path(const std::filesystem::path& pattern);

/// The folder that holds this library, to find what is installed beside it.
std::filesystem::path library_folder();

}  // namespace wavejit
