#include "support/json.h"

#include "support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace wavejit {

std::string json_object(llvm::function_ref<void(JsonWriter&)> write) {
  // The writer puts a space after each colon only when it also indents.
  std::string indented;
  llvm::raw_string_ostream stream(indented);
  JsonWriter json(stream, /*IndentSize=*/1);
  json.object([&] { write(json); });
  std::string line;
  for (const llvm::StringRef part : llvm::split(indented, '\n'))
    line.append(line.ends_with(',') ? " " : "").append(part.ltrim());
  return line;
}

llvm::json::Value json_text(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

void write_time(JsonWriter& json, llvm::StringRef name, double time) {
  json.attributeBegin(name);
  json.rawValue(formatted("{:.3f}", time));
  json.attributeEnd();
}

}  // namespace wavejit
