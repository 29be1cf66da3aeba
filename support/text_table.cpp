#include "support/text_table.h"

#include "support/text.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Unicode.h>

#include <algorithm>

namespace wavejit::text_table {
namespace {

std::size_t width_of(const std::string& text) {
  const int width = llvm::sys::unicode::columnWidthUTF8(text);
  return width < 0 ? text.size() : width;
}

}  // namespace

std::string aligned(const std::vector<Row>& rows, std::string_view sides, bool colour) {
  std::vector<std::size_t> widths(sides.size());
  for (const Row& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], width_of(row[i].text));

  std::string table;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto& [text, tone] = row[i];
      const std::string padding(widths[i] - width_of(text), ' ');
      const std::string shown =
          colour && tone != Tone::plain && !text.empty()
              ? formatted("\033[1;3{}m{}\033[0m", tone == Tone::bad ? 1 : 2, text)
              : text;
      table += (sides[i] == 'l' ? shown + padding : padding + shown) + "  ";
    }
    table.erase(table.find_last_not_of(' ') + 1) += '\n';
  }
  return table;
}

Cell name_cell(std::string_view name) {
  const std::string quoted = in_quotes(name);
  return {quoted.substr(1, quoted.size() - 2)};
}

}  // namespace wavejit::text_table
