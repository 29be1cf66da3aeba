#include "jit/cache/formats.h"
#include "jit/cache/redis_connection.h"
#include "jit/cache/remote_settings.h"
#include "tests/fuzz/targets.h"

namespace wavejit::fuzz {
namespace {

const Key key = hash_parts({"a key"});
constexpr std::string_view sample = "some code, some code, some code, and some more code";
constexpr std::size_t tag_size = 8;
constexpr std::size_t checksum_size = sizeof(Key::digest);

void cache_entry(std::string_view input) {
  const std::string sealed = std::string(input) + cache::entry_trailer(key, input);
  require(cache::open_entry(key, sealed) == input, "any value comes back");
  require(!cache::open_entry(Key(), sealed), "an entry serves one key");
  if (!cache::open_entry(key, std::string(input))) throw ParseError("damaged");
}

/// No mutation gets past a checksum, so this makes it right, as a writer without the secret could.
void remote_entry(std::string_view input) {
  require(!cache::unpack(key, input, "secret"), "nobody else can sign");
  require(cache::unpack(key, cache::pack(key, input)) == input, "any value comes back");
  if (input.size() < tag_size + checksum_size) throw ParseError("cut short");
  std::string sealed(input);
  const Key checksum = hash_parts(
      {"", input.substr(0, tag_size), key.bytes(), input.substr(tag_size + checksum_size)});
  sealed.replace(tag_size, checksum_size, checksum.bytes());
  if (!cache::unpack(key, sealed)) throw ParseError("damaged");
}

void cache_archive(std::string_view input) {
  std::string sealed(input);
  if (input.size() > 2 * checksum_size) {
    sealed.resize(input.size() - checksum_size);
    sealed += hash_parts({sealed}).bytes();
  }
  for (const cache::ArchiveRecord& record : cache::read_archive(sealed))
    if (!cache::unpack(record.key, record.packed)) throw ParseError("damaged");
}

Seeds archive_seeds() {
  cache::ArchiveWriter writer;
  writer.add(key, sample);
  writer.add(Key(), "");
  return {cache::ArchiveWriter().finish(), std::move(writer).finish()};
}

void redis_reply(std::string_view input) {
  std::vector<cache::Reply> whole;
  cache::ReplyParser().feed(input, whole);
  std::vector<cache::Reply> pieced;
  cache::ReplyParser parser;
  parser.feed(input.substr(0, input.size() / 2), pieced);
  parser.feed(input.substr(input.size() / 2), pieced);
  require(whole.size() == pieced.size(), "replies do not depend on how the bytes arrive");
}

void remote_url(std::string_view input) {
  const cache::RemoteSettings settings = cache::parse_remote_url(input, "the URL");
  const auto again = without_refusal(
      [&] { return cache::parse_remote_url("redis://" + settings.address(), "its address"); });
  require(again.address() == settings.address() && again.password.empty(),
          "an address names the same server, and holds no password");
}

}  // namespace

std::vector<Target> cache_targets() {
  return {
      {"cache_entry", cache_entry,
       [] { return Seeds{std::string(sample) + cache::entry_trailer(key, sample)}; }},
      {"remote_entry", remote_entry, [] { return Seeds{cache::pack(key, sample)}; }},
      {"cache_archive", cache_archive, archive_seeds},
      {"redis_reply", redis_reply,
       [] { return Seeds{"+OK\r\n$-1\r\n:1\r\n", "$4\r\ncode\r\n-OOM no room\r\n"}; }},
      {"remote_url", remote_url,
       [] {
         return Seeds{"redis://node", "valkey://ann:p%40ss@[::1]:7000/3?prefix=a&read_only=true",
                      "redis://:word@node:1?expiry=60&timeout=0.5&lease=2"};
       }},
  };
}

}  // namespace wavejit::fuzz
