// The command's inputs and outputs. No output ever takes the place of an input.
#pragma once

#include "support/files.h"

#include <cstdint>
#include <filesystem>
#include <list>
#include <set>
#include <string>
#include <string_view>

namespace wavejit::cli {

/// Reads a file, or standard input for `-`, and protects it. Throws `IoError`, or `LimitError` past
/// `max_size`.
std::string read_input(const std::string& path, std::uint64_t max_size = std::uint64_t{1} << 30U);

/// What messages call an input.
std::string input_name(const std::string& path);

/// From now on no output may replace this file, under any of its names.
void protect_input(const std::string& path);
/// Throws `IoError` if it is protected.
void refuse_to_overwrite_input(const std::filesystem::path& output);

/// A command's output files. None takes the place of an old file until all have been written.
class Outputs {
public:
  /// `-` is written at once. Throws `IoError`, also for an input, or a file that was added before.
  void add(const std::filesystem::path& path, std::string_view bytes);
  void commit();

private:
  std::list<PendingFile> pending_;
  std::set<std::filesystem::path> targets_;
};

}  // namespace wavejit::cli
