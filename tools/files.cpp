#include "tools/files.h"

#include "support/text.h"
#include "tools/console.h"

#include <wavejit/error.h>

#include <unistd.h>

namespace wavejit::cli {
namespace {

std::set<FileIdentity>& inputs() {
  static std::set<FileIdentity> identities;
  return identities;
}

}  // namespace

std::string read_input(const std::string& path, std::uint64_t max_size) {
  protect_input(path);
  return path == "-" ? read_all(STDIN_FILENO, input_name(path), max_size)
                     : read_file(path, max_size);
}

std::string input_name(const std::string& path) { return path == "-" ? "<stdin>" : path; }

void protect_input(const std::string& path) {
  if (const auto identity = path == "-" ? identity_of(STDIN_FILENO) : identity_of(path))
    inputs().insert(*identity);
}

void refuse_to_overwrite_input(const std::filesystem::path& output) {
  const auto identity = output == "-" ? std::nullopt : identity_of(output);
  if (identity && inputs().contains(*identity) && std::filesystem::is_regular_file(output))
    throw IoError(formatted("the output {} would overwrite an input", in_quotes(output.string())));
}

void Outputs::add(const std::filesystem::path& path, std::string_view bytes) {
  if (path == "-") return print(bytes);
  refuse_to_overwrite_input(path);
  const std::filesystem::path& target = pending_.emplace_back(path, bytes).target();
  if (!target.empty() && !targets_.insert(weakly_canonical(absolute(target))).second)
    throw IoError(formatted("two outputs would be written to {}", in_quotes(path.string())));
}

void Outputs::commit() {
  for (PendingFile& file : pending_) file.commit();
}

}  // namespace wavejit::cli
