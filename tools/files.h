#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wavejit::cli {

/// Returns false with `errno` set on failure.
bool write_all(int descriptor, std::string_view bytes);

/// Reads a file, or standard input for `-`. Throws `IoError`, or `LimitError` past `max_size`.
std::string read_input(const std::string& path, std::uint64_t max_size = std::uint64_t{1} << 30U);

/// What messages call an input.
std::string input_name(const std::string& path);

/// Equal for all the names of one file.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;
std::optional<FileIdentity> identity_of(const std::filesystem::path& path);

/// A command's output files. None takes the place of an old file until all have been written.
class Outputs {
public:
  Outputs() = default;
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  /// A symbolic link is followed. A device, a pipe and `-` are written at once. Throws `IoError`.
  void add(const std::filesystem::path& path, std::string_view bytes);
  void commit();

private:
  struct Pending {
    std::filesystem::path temporary;
    std::filesystem::path target;
  };
  std::vector<Pending> pending_;
};

/// Makes the folder and its parents, if need be. Throws `IoError`.
void make_folder(const std::filesystem::path& path);

}  // namespace wavejit::cli
