// The three forms in which entries leave the process. Each starts with a tag that holds its
// version, and each checksum covers the key, so that an entry under another name is damaged too.
#pragma once

#include "support/hash.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavejit::cache {

/// Larger values are not stored, and a larger size in stored bytes is damage.
inline constexpr std::uint64_t max_value_size = std::uint64_t{1} << 30U;

/// A file of the disk tier is the value, then this: a tag and a checksum.
inline constexpr std::size_t trailer_size = 40;
std::string entry_trailer(const Key& key, std::string_view value);
/// The value in a file's bytes, unless they are damaged.
std::optional<std::string> open_entry(const Key& key, std::string file);

/// For the server and for archives: compressed, and signed if there is a secret.
std::string pack(const Key& key, std::string_view value, std::string_view secret = {});
/// Nothing is decompressed unless the checksum or signature holds.
std::optional<std::string> unpack(const Key& key, std::string_view packed,
                                  std::string_view secret = {});

class ArchiveWriter {
public:
  ArchiveWriter();
  void add(const Key& key, std::string_view value);
  std::string finish() &&;

private:
  std::string bytes_;
};

struct ArchiveRecord {
  Key key;
  std::string_view packed;  ///< Points into the archive.
};

/// Throws `ParseError` unless `archive` is whole and of this version.
std::vector<ArchiveRecord> read_archive(std::string_view archive);

}  // namespace wavejit::cache
