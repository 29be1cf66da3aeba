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
    return Bundle::from_bytes(bytes).entries();
  } catch (const ParseError& error) {
    throw ParseError(input_name(path) + ": " + error.what());
  }
}

/// Two single code objects are compared whatever their targets; bundles, target by target.
void print_comparison(const InspectCommand& command) {
  const std::vector<CodeObject> before = read_code(command.input);
  const std::vector<CodeObject> after = read_code(command.compare);
  if (before.size() == 1 && after.size() == 1)
    return print(compare(before.front(), after.front(), use_colour()));
  std::string text;
  for (const CodeObject& code : before) {
    const auto other = std::ranges::find(after, code.arch(), &CodeObject::arch);
    if (other != after.end()) text += code.arch() + "\n" + compare(code, *other, use_colour());
  }
  if (text.empty()) throw OptionError("the two files have no target in common");
  print(text);
}

}  // namespace

int execute(const InspectCommand& command) {
  if (!command.compare.empty()) {
    print_comparison(command);
    return 0;
  }
  for (const CodeObject& code : read_code(command.input)) {
    if (command.json)
      print(code.to_json() + "\n");
    else if (command.disassemble)
      print(disassemble(code, command.kernel));
    else
      print(code.arch() + ", code object version " + std::to_string(code.code_object_version()) +
            "\n" + code.to_table(use_colour()));
  }
  return 0;
}

}  // namespace wavejit::cli
