#include "tools/commands.h"
#include "tools/console.h"
#include "tools/files.h"

#include <wavejit/tuning.h>

#include <algorithm>

namespace wavejit::cli {
namespace {

std::vector<CodeObject> read_code(const std::string& path) {
  const std::string bytes = read_input(path);
  try {
    return {CodeObject::from_bytes(bytes)};
  } catch (const ParseError& error) {
    throw ParseError(input_name(path) + ": " + error.what());
  }
}

}  // namespace

int execute(const InspectCommand& command) {
  for (const CodeObject& code : read_code(command.input)) {
    if (command.json)
      print(code.to_json() + "\n");
    else
      print(code.arch() + ", code object version " + std::to_string(code.code_object_version()) +
            "\n" + code.to_table(use_colour()));
  }
  return 0;
}

}  // namespace wavejit::cli
