// Tables for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wavejit::text_table {

enum class Tone { plain, bad, good };

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
};

using Row = std::vector<Cell>;

/// A name from outside, with its control characters escaped.
Cell name_cell(std::string_view name);

/// `sides` has an `l` or an `r` for each column: the side that its cells keep to.
std::string aligned(const std::vector<Row>& rows, std::string_view sides, bool colour);

}  // namespace wavejit::text_table
