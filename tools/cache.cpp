#include "support/json.h"
#include "support/text.h"
#include "tools/commands.h"
#include "tools/console.h"

#include <array>

namespace wavejit::cli {
namespace {

std::string readable_size(std::uint64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + " bytes";
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return formatted("{:.1f} {}", size, units.at(unit));
}

std::string to_text(const CacheUsage& usage) {
  return std::to_string(usage.entries) + (usage.entries == 1 ? " entry, " : " entries, ") +
         readable_size(usage.bytes);
}

void write_usage(JsonWriter& json, const CacheUsage& usage) {
  json.attribute("entries", usage.entries);
  json.attribute("bytes", usage.bytes);
}

struct Change {
  std::string verb;
  CacheUsage amount;
};

std::optional<Change> act(const CacheFolder& cache, const CacheCommand& command) {
  if (command.action == "prune") return Change{"removed", cache.prune()};
  if (command.action == "clear") return Change{"removed", cache.clear()};
  if (command.action == "export") return Change{"exported", cache.export_to(command.file)};
  if (command.action == "import") return Change{"imported", cache.import_from(command.file)};
  return std::nullopt;
}

}  // namespace

int execute(const CacheCommand& command) {
  const CacheFolder cache(command.cache_dir, command.max_size);
  const std::optional<Change> change = act(cache, command);
  const CacheUsage usage = cache.stats();
  if (command.json) {
    print(json_object([&](JsonWriter& json) {
            json.attribute("dir", json_text(cache.path().string()));
            write_usage(json, usage);
            json.attribute("max_bytes", cache.max_size());
            if (change)
              json.attributeObject(change->verb, [&] { write_usage(json, change->amount); });
          }) +
          "\n");
  } else {
    if (change) print(change->verb + " " + to_text(change->amount) + "\n");
    print(cache.path().string() + ": " + to_text(usage) + " of " + readable_size(cache.max_size()) +
          "\n");
  }
  return 0;
}

}  // namespace wavejit::cli
