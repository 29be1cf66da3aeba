#include "support/json.h"
#include "tools/commands.h"
#include "tools/console.h"

namespace wavejit::cli {
namespace {

using Find = Survey::Find;

template <class Item>
std::string joined(const std::vector<Item>& items, std::string (*show)(const Item&)) {
  std::string text;
  for (const Item& item : items) text += show(item);
  return text;
}

void write_survey(JsonWriter& json, const Survey& found) {
  const auto write_find = [&](const Find& find) {
    json.attribute("kind", json_text(find.kind));
    json.attribute("path", json_text(find.path));
    json.attribute("used", find.used);
    json.attribute("reason", json_text(find.reason));
  };
  write_objects(json, "runtimes", found.runtimes, write_find);
  write_objects(json, "gpus", found.gpus, [&](const DeviceInfo& gpu) {
    json.attribute("kind", json_text(to_string(gpu.kind)));
    json.attribute("ordinal", gpu.ordinal);
    json.attribute("name", json_text(gpu.name));
    json.attribute("arch", json_text(gpu.arch));
    json.attribute("compute_units", gpu.compute_units);
    json.attribute("lds_bytes", gpu.lds_bytes);
  });
  write_objects(json, "device_libraries", found.device_libraries, write_find);
}

std::string find_text(const Find& find) {
  const std::string start = "  " + (find.kind == "device-libs" ? "" : find.kind + ": ");
  if (find.path.empty()) return start + find.reason + "\n";
  return start + find.path + (find.used ? " (used)\n" : "\n    passed over: " + find.reason + "\n");
}

std::string gpu_text(const DeviceInfo& gpu) {
  return "  " + std::string(to_string(gpu.kind)) + " " + std::to_string(gpu.ordinal) + ": " +
         gpu.name + ", " + gpu.arch + ", " + std::to_string(gpu.compute_units) + " compute units\n";
}

}  // namespace

int execute(const DevicesCommand& command) {
  const Survey found = survey();
  if (command.json) {
    print(json_object([&](JsonWriter& json) { write_survey(json, found); }) + "\n");
    return 0;
  }
  print("Runtimes\n" + joined(found.runtimes, find_text) + "GPUs\n" +
        (found.gpus.empty() ? "  none, so kernels run on the CPU device\n"
                            : joined(found.gpus, gpu_text)) +
        "Device libraries\n" + joined(found.device_libraries, find_text));
  return 0;
}

}  // namespace wavejit::cli
