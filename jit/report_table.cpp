#include "support/text.h"

#include <wavejit/code_object.h>

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Unicode.h>

#include <algorithm>
#include <array>

namespace wavejit {
namespace {

constexpr std::size_t column_count = 9;
using Row = std::array<std::string, column_count>;

Row row_for(const KernelInfo& kernel) {
  const std::string name = in_quotes(kernel.name);
  return {name.substr(1, name.size() - 2),
          std::to_string(kernel.vgprs),
          std::to_string(kernel.agprs),
          std::to_string(kernel.sgprs),
          std::to_string(kernel.vgpr_spills),
          std::to_string(kernel.sgpr_spills),
          std::to_string(kernel.scratch_bytes) + (kernel.dynamic_stack ? "+dynamic" : ""),
          std::to_string(kernel.lds_bytes),
          std::to_string(kernel.occupancy)};
}

std::size_t width_of(const std::string& text) {
  const int width = llvm::sys::unicode::columnWidthUTF8(text);
  return width < 0 ? text.size() : width;
}

}  // namespace

std::string CodeObject::to_table(bool colour) const {
  std::vector<Row> rows{{"kernel", "VGPRs", "AGPRs", "SGPRs", "VGPR spills", "SGPR spills",
                         "scratch", "LDS", "waves/SIMD"}};
  for (const KernelInfo& kernel : kernels()) rows.push_back(row_for(kernel));
  std::array<std::size_t, column_count> widths{};
  for (const Row& row : rows)
    for (std::size_t i = 0; i < column_count; ++i)
      widths[i] = std::max(widths[i], width_of(row[i]));

  std::string table;
  for (std::size_t line = 0; line < rows.size(); ++line) {
    std::string text;
    for (std::size_t i = 0; i < column_count; ++i) {
      const std::string& cell = rows[line][i];
      const std::string padding(widths[i] - width_of(cell), ' ');
      text += i == 0 ? cell + padding : formatted("  {}{}", padding, cell);
    }
    if (line > 0 && kernels()[line - 1].uses_stack())
      text = colour ? formatted("\033[1;31m{}  !\033[0m", text) : text + "  !";
    table += text + "\n";
  }
  return table;
}

}  // namespace wavejit
