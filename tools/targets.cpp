#include "support/json.h"
#include "support/target_fields.h"
#include "support/text_table.h"
#include "tools/commands.h"
#include "tools/console.h"

namespace wavejit::cli {
namespace {

std::string json_line(const Target& target) {
  return json_object([&](JsonWriter& json) {
           for_each_target_field(
               target, [&](const char* name, const auto& value) { json.attribute(name, value); });
         }) +
         "\n";
}

text_table::Row table_row(const Target& target) {
  std::string waves = std::to_string(target.wave_size);
  for (const std::uint32_t lanes : target.wave_sizes)
    if (lanes != target.wave_size) waves += ", " + std::to_string(lanes);
  text_table::Row row{{target.arch}, {waves}};
  for (const std::uint32_t figure : {target.lds_bytes, target.max_vgprs, target.max_agprs,
                                     target.max_sgprs, target.max_occupancy})
    row.push_back({std::to_string(figure)});
  return row;
}

}  // namespace

int execute(const TargetsCommand& command) {
  std::vector<Target> chosen = command.archs.empty() ? targets() : std::vector<Target>();
  for (const std::string& arch : command.archs) chosen.push_back(find_target(arch));
  if (command.json) {
    for (const Target& target : chosen) print(json_line(target));
    return 0;
  }
  std::vector<text_table::Row> rows{
      {{"arch"}, {"wave size"}, {"LDS"}, {"VGPRs"}, {"AGPRs"}, {"SGPRs"}, {"occupancy"}}};
  for (const Target& target : chosen) rows.push_back(table_row(target));
  print(text_table::aligned(rows, "llrrrrr", use_colour()));
  return 0;
}

}  // namespace wavejit::cli
