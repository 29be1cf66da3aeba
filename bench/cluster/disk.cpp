// Times the disk tier in a full cache, beside plain reads and atomic writes of the same bytes.
//
//   wavejit_bench_disk NEW_FOLDER [ENTRIES]
#include "jit/cache/cache.h"
#include "support/files.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <iostream>
#include <numeric>

namespace {

namespace fs = std::filesystem;
using wavejit::formatted;

wavejit::Key key_of(unsigned number) { return wavejit::hash_parts({std::to_string(number)}); }

/// Prints a row, and returns the mean in microseconds.
double measure(std::string_view name, unsigned count, double peer,
               const std::function<void(unsigned)>& step) {
  std::vector<double> times(count);
  for (unsigned i = 0; i < count; ++i) {
    const auto start = std::chrono::steady_clock::now();
    step(i);
    const auto taken = std::chrono::steady_clock::now() - start;
    times[i] = std::chrono::duration<double, std::micro>(taken).count();
  }
  std::ranges::sort(times);
  const double mean = std::accumulate(times.begin(), times.end(), 0.0) / count;
  std::cout << formatted("{:<22}{:>10.1f}{:>10.1f}{:>10.0f}{:>10}\n", name, times[count / 2], mean,
                         times.back(), peer > 0 ? formatted("{:.2f}x", mean / peer) : "");
  return mean;
}

void run(const fs::path& folder, unsigned entries) {
  constexpr std::uint64_t entry_size = 8192;
  const auto value = std::make_shared<const std::string>(entry_size - 100, 'x');
  const unsigned steps = entries / 5;  // enough for each shard to be evicted from
  const auto plain = [&](unsigned i) { return folder / "plain" / key_of(i).hex(); };
  const auto expect = [](bool holds) {
    if (!holds) throw std::runtime_error("the cache gave an unexpected answer");
  };
  wavejit::Cache cache({.cache_dir = folder,
                        .cache_max_size = entries * entry_size,
                        .memory_cache_max_size = 0,
                        .remote_cache = ""},
                       wavejit::Log({.level = wavejit::LogLevel::warn}));
  fs::create_directory(folder / "plain");

  std::cout << formatted("{} entries of 8 KiB, in microseconds\n{:<22}{:>10}{:>10}{:>10}{:>10}\n",
                         entries, "", "median", "mean", "worst", "to plain");
  const double write =
      measure("plain write", steps, 0, [&](unsigned i) { wavejit::write_file(plain(i), *value); });
  const double read =
      measure("plain read", steps, 0, [&](unsigned i) { wavejit::read_file(plain(i)); });
  measure("store", entries, write, [&](unsigned i) { cache.put(key_of(i), value); });
  measure("hit", steps, read, [&](unsigned i) { expect(cache.get(key_of(i)).has_value()); });
  measure("miss", steps, read, [&](unsigned i) { expect(!cache.get(key_of(entries + i))); });
  measure("lease", steps, read, [&](unsigned i) { expect(cache.try_lease(key_of(i)) != nullptr); });
  measure("store, cache full", steps, write,
          [&](unsigned i) { cache.put(key_of(entries + i), value); });
}

}  // namespace

int main(int argc, char** argv) try {
  const unsigned entries = argc == 3 ? std::stoul(argv[2]) : 100'000;
  if (argc < 2 || argc > 3 || entries < 5 || !fs::create_directory(argv[1])) {
    std::cerr << "usage: wavejit_bench_disk NEW_FOLDER [ENTRIES]\n";
    return 2;
  }
  run(argv[1], entries);
  fs::remove_all(argv[1]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
