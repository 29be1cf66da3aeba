#include "support/cores.h"
#include "support/files.h"
#include "support/json.h"
#include "support/lru_cache.h"
#include "support/setting.h"
#include "support/text.h"
#include "support/wire.h"
#include "tests/helpers.h"

namespace wavejit::test {
namespace {

TEST(Text, KeepsNamesAsText) {
  EXPECT_EQ(in_quotes("größe\n\xff"), R"('größe\0A\FF')");
  const auto write = [](JsonWriter& json) {
    json.attribute("text", json_text("a\",\n \\\xffö"));
    json.attribute("list", llvm::json::Array{1, 2});
  };
  EXPECT_EQ(json_object(write), R"({"text": "a\",\n \\)"
                                "\ufffd"
                                R"(ö", "list": [1, 2]})");
  const std::vector<std::string> names{"a", "b", "c"};
  EXPECT_EQ(list_in_quotes(names), "'a', 'b' and 'c'");
  EXPECT_EQ(list_in_quotes(names, 1), "'a' and 2 more");
}

TEST(Environment, ReadsSizesAsPeopleWriteThem) {
  for (const auto& [text, size] : std::map<std::string, std::uint64_t>{
           {"4096", 4096}, {"2G", 2ULL << 30U}, {"500 mb", 500U << 20U}, {"1.5KiB", 1536}}) {
    const ScopedVariable variable("WAVEJIT_CACHE_MAX_SIZE", text);
    EXPECT_EQ(setting(CompilerOptions(), &CompilerOptions::cache_max_size).value, size) << text;
  }
  for (const char* text : {"-1", "0", "big", "2X", "nan", "1e99", "99999999999T"}) {
    const ScopedVariable variable("WAVEJIT_CACHE_MAX_SIZE", text);
    EXPECT_ERROR(setting(CompilerOptions(), &CompilerOptions::cache_max_size).value, OptionError,
                 "WAVEJIT_CACHE_MAX_SIZE")
        << text;
  }
}

TEST(Cores, TakesTheTightestQuotaOfAnyAncestor) {
  const TemporaryFolder root;
  std::filesystem::create_directories(root / "job/step");
  write_bytes(root / "cgroup", "0::/job/step\n");
  write_bytes(root / "job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cores(root / "cgroup", root.path()), std::nullopt);
  write_bytes(root / "job/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_cores(root / "cgroup", root.path()), 3U);
}

TEST(Cores, ReadsVersionOneQuotas) {
  const TemporaryFolder root;
  std::filesystem::create_directories(root / "cpu,cpuacct");
  write_bytes(root / "cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n");
  write_bytes(root / "cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
  write_bytes(root / "cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_cores(root / "cgroup", root.path()), 4U);
}

TEST(Files, WritesThroughALinkAndLeavesNothingElse) {
  const TemporaryFolder folder;
  std::filesystem::create_symlink("real", folder / "link");
  write_file(folder / "link", "bytes");
  EXPECT_EQ(read_bytes(folder / "real"), "bytes");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
  EXPECT_EQ(read_file(folder / "link", 5), "bytes");
  EXPECT_ERROR(read_file(folder / "link", 4), LimitError, "too large");
  EXPECT_ERROR(read_file("/dev/zero", 10000), LimitError, "too large");
  EXPECT_ERROR(write_file(folder / "no/such", ""), IoError, "No such file");
}

TEST(LruCache, EvictsTheLeastRecentlyUsed) {
  LruCache<int> cache(25000);
  const Key a = hash_parts({"a"});
  const Key b = hash_parts({"b"});
  cache.put(a, std::make_shared<int>(1), 10000);
  cache.put(b, std::make_shared<int>(2), 10000);
  ASSERT_NE(cache.get(a), nullptr);
  cache.put(hash_parts({"c"}), std::make_shared<int>(3), 10000);
  EXPECT_EQ(cache.get(b), nullptr);
  EXPECT_EQ(*cache.get(a), 1);
}

TEST(Wire, RefusesEveryTruncation) {
  using Record = std::tuple<std::optional<int>, std::map<std::string, std::vector<double>>, bool>;
  const Record record{7, {{"a", {1.5, 2.5}}, {"", {}}}, true};
  const std::string bytes = wire::encode(record);
  EXPECT_EQ(wire::decode<Record>(bytes), record);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(wire::decode<Record>(bytes.substr(0, size)), ParseError);
  EXPECT_THROW(wire::decode<Record>(bytes + "x"), ParseError);
}

}  // namespace
}  // namespace wavejit::test
