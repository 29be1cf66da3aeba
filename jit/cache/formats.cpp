#include "jit/cache/formats.h"

#include "support/text.h"
#include "support/wire.h"

#include <wavejit/error.h>

#include <zstd.h>

#include <bit>
#include <memory>
#include <new>
#include <utility>

namespace wavejit::cache {
namespace {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

constexpr std::string_view entry_tag = "WJENTRY1";
constexpr std::string_view packed_tag = "WJPACKD1";
constexpr std::string_view archive_magic = "wavejit cache archive\n";
constexpr std::uint32_t archive_version = 1;
constexpr std::size_t checksum_size = sizeof(Key::digest);
static_assert(trailer_size == entry_tag.size() + checksum_size);

/// BLAKE3 cannot be extended, so a hash that starts with a secret is a sound signature.
Key signature(std::string_view secret, const Key& key, std::string_view frame) {
  return hash_parts({secret, packed_tag, key.bytes(), frame});
}

bool equal_in_constant_time(std::string_view left, std::string_view right) {
  unsigned difference = 0;
  for (std::size_t i = 0; i < checksum_size; ++i)
    difference |= static_cast<unsigned char>(left[i] ^ right[i]);
  return difference == 0;
}

}  // namespace

std::string entry_trailer(const Key& key, std::string_view value) {
  return std::string(entry_tag).append(hash_parts({entry_tag, key.bytes(), value}).bytes());
}

std::optional<std::string> open_entry(const Key& key, std::string file) {
  if (file.size() < trailer_size) return std::nullopt;
  const std::size_t size = file.size() - trailer_size;
  if (!file.ends_with(entry_trailer(key, {file.data(), size}))) return std::nullopt;
  file.resize(size);
  return file;
}

std::string pack(const Key& key, std::string_view value, std::string_view secret) {
  constexpr int fastest_level = 1;
  std::string frame(ZSTD_compressBound(value.size()), '\0');
  const std::size_t size =
      ZSTD_compress(frame.data(), frame.size(), value.data(), value.size(), fastest_level);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // the only failure with this much room
  frame.resize(size);
  return std::string(packed_tag).append(signature(secret, key, frame).bytes()).append(frame);
}

std::optional<std::string> unpack(const Key& key, std::string_view packed,
                                  std::string_view secret) {
  if (packed.size() < packed_tag.size() + checksum_size || !packed.starts_with(packed_tag))
    return std::nullopt;
  packed.remove_prefix(packed_tag.size());
  const std::string_view frame = packed.substr(checksum_size);
  if (!equal_in_constant_time(packed, signature(secret, key, frame).bytes())) return std::nullopt;

  // A block takes at least 4 bytes and gives at most 128 KiB. The codes for errors are huge too.
  constexpr std::uint64_t best_ratio = ZSTD_BLOCKSIZE_MAX / 4;
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > max_value_size || size > frame.size() * best_ratio) return std::nullopt;
  std::string value(size, '\0');
  if (ZSTD_decompress(value.data(), size, frame.data(), frame.size()) != size) return std::nullopt;
  return value;
}

ArchiveWriter::ArchiveWriter() : bytes_(archive_magic) { wire::append(bytes_, archive_version); }

void ArchiveWriter::add(const Key& key, std::string_view value) {
  wire::append(bytes_, true);  // a record follows
  wire::append(bytes_, key);
  wire::append(bytes_, pack(key, value));
}

std::string ArchiveWriter::finish() && {
  wire::append(bytes_, false);
  bytes_.append(hash_parts({bytes_}).bytes());
  return std::move(bytes_);
}

std::vector<ArchiveRecord> read_archive(std::string_view archive) {
  if (!archive.starts_with(archive_magic)) throw ParseError("it is not a wavejit cache archive");
  const auto version = wire::Reader(archive.substr(archive_magic.size())).next<std::uint32_t>();
  if (version != archive_version) {
    throw ParseError(formatted("its format is version {}, and this wavejit reads version {}",
                               version, archive_version));
  }
  const std::size_t header_size = archive_magic.size() + sizeof version;
  const std::string_view body = archive.substr(0, archive.size() - checksum_size);
  if (archive.size() < header_size + checksum_size ||
      !archive.ends_with(hash_parts({body}).bytes()))
    throw ParseError("it is damaged or cut short");

  std::vector<ArchiveRecord> records;
  wire::Reader reader(body.substr(header_size));
  while (reader.next<bool>())
    records.push_back({reader.next<Key>(), reader.next<std::string_view>()});
  reader.expect_end();
  return records;
}

}  // namespace wavejit::cache
