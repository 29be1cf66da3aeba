#include "code_object/offload_bundle.h"

#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/MathExtras.h>

#include <cstdint>
#include <cstring>

namespace wavejit::offload_bundle {
namespace {

constexpr std::string_view plain_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
/// HIP reads the table from the first page, and wants each entry on a page of its own.
constexpr std::size_t page_size = 4096;
constexpr std::uint64_t max_unpacked_size = std::uint64_t{1} << 30U;

class Cursor {
public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw ParseError("the offload bundle is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  /// Little-endian, of `size` bytes.
  std::uint64_t number(std::size_t size = 8) {
    std::uint64_t value = 0;
    std::memcpy(&value, take(size).data(), size);
    return value;
  }

  [[nodiscard]] std::size_t left() const { return rest_.size(); }

private:
  std::string_view rest_;
};

/// A program that was linked from several HIP files has a bundle for each, on pages of their own.
void require_no_other_bundle(std::string_view bytes, std::uint64_t end) {
  for (std::uint64_t offset = llvm::alignTo(end, page_size); offset < bytes.size();
       offset += page_size)
    if (is_plain(bytes.substr(offset)) || is_compressed(bytes.substr(offset)))
      throw ParseError(
          formatted("the input holds several offload bundles, one for each source file. The second "
                    "starts at byte {}. Cut the file there, and give each part by itself.",
                    offset));
}

void append_number(std::string& out, std::uint64_t value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

bool is_plain(std::string_view bytes) { return bytes.starts_with(plain_magic); }

bool is_compressed(std::string_view bytes) {
  // The version's high byte tells it from text that happens to start this way.
  return bytes.starts_with(compressed_magic) && bytes.size() > 5 && bytes[5] == '\0';
}

std::string decompress(std::string_view bytes) {
  Cursor cursor(bytes.substr(compressed_magic.size()));
  const std::uint64_t version = cursor.number(2);
  const std::uint64_t method = cursor.number(2);
  if (version < 1 || version > 3 || method > 1)
    throw ParseError(formatted("the offload bundle is compressed in an unknown way: version {}, "
                               "method {}",
                               version, method));
  const std::size_t width = version == 3 ? 8 : 4;
  const std::uint64_t total_size = version == 1 ? bytes.size() : cursor.number(width);
  std::size_t size = cursor.number(width);
  const std::uint64_t checksum = cursor.number();
  if (size > max_unpacked_size)
    throw LimitError(formatted("the offload bundle unpacks to {} bytes; the limit is {}", size,
                               max_unpacked_size));
  const auto packed =
      llvm::arrayRefFromStringRef(cursor.take(total_size - (bytes.size() - cursor.left())));
  require_no_other_bundle(bytes, total_size);

  std::string plain(size, '\0');
  auto* output = reinterpret_cast<std::uint8_t*>(plain.data());
  const bool available =
      method == 0 ? llvm::compression::zlib::isAvailable() : llvm::compression::zstd::isAvailable();
  if (!available) throw ParseError("this build's LLVM cannot unpack the offload bundle");
  if (llvm::Error error = method == 0 ? llvm::compression::zlib::decompress(packed, output, size)
                                      : llvm::compression::zstd::decompress(packed, output, size))
    throw ParseError("the compressed offload bundle is damaged: " + toString(std::move(error)));
  if (llvm::MD5Hash(plain) != checksum)
    throw ParseError("the compressed offload bundle is damaged: its checksum is wrong");
  return plain;
}

std::vector<Entry> read(std::string_view bytes) {
  if (!is_plain(bytes)) throw ParseError("the input is not an offload bundle");
  Cursor table(bytes.substr(plain_magic.size()));
  std::vector<Entry> entries;
  std::uint64_t end = 1;
  for (std::uint64_t count = table.number(); count > 0; --count) {
    const std::uint64_t offset = table.number();
    const std::uint64_t size = table.number();
    const std::string_view id = table.take(table.number());
    Cursor file(bytes);
    file.take(offset);
    entries.push_back({id, file.take(size)});
    end = std::max(end, offset + size);
  }
  require_no_other_bundle(bytes, end);
  return entries;
}

std::string write(std::span<const Entry> entries) {
  std::string out(plain_magic);
  append_number(out, entries.size());
  std::size_t offset = page_size;
  for (const Entry& entry : entries) {
    append_number(out, offset);
    append_number(out, entry.bytes.size());
    append_number(out, entry.id.size());
    out += entry.id;
    offset = llvm::alignTo(offset + entry.bytes.size(), page_size);
  }
  if (out.size() > page_size)
    throw LimitError(formatted("the bundle's table of targets takes {} bytes, and HIP reads only "
                               "{}. Spread the targets over several bundles.",
                               out.size(), page_size));
  for (const Entry& entry : entries) {
    out.resize(llvm::alignTo(out.size(), page_size));
    out += entry.bytes;
  }
  return out;
}

}  // namespace wavejit::offload_bundle
