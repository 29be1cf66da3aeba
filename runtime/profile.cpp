// The three forms of a profile.
#include "support/files.h"
#include "support/json.h"
#include "support/text.h"
#include "support/text_table.h"

#include <wavejit/error.h>
#include <wavejit/profile.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <array>
#include <map>
#include <span>

namespace wavejit {
namespace {

using Count = std::uint64_t ProfileCounts::*;

struct ProfileColumn {
  const char* name;
  Count count;
  const char* title;    ///< Null for one that only the JSON has.
  Count per = nullptr;  ///< Tables show the mean for each of these.
};

constexpr std::array<ProfileColumn, 13> profile_columns{{
    {"instructions", &ProfileCounts::instructions, "all"},
    {"vector_alu", &ProfileCounts::vector_alu, "vector"},
    {"scalar_alu", &ProfileCounts::scalar_alu, "scalar"},
    {"matrix", &ProfileCounts::matrix, "matrix"},
    {"lds", &ProfileCounts::lds, "LDS"},
    {"lds_bank_conflicts", &ProfileCounts::lds_bank_conflicts, "conflicts"},
    {"global_accesses", &ProfileCounts::global_accesses, "global"},
    {"memory_segments", &ProfileCounts::memory_segments, "segments each",
     &ProfileCounts::global_accesses},
    {"scalar_loads", &ProfileCounts::scalar_loads, "s_load"},
    {"scratch_accesses", &ProfileCounts::scratch_accesses, "scratch"},
    {"waits", &ProfileCounts::waits, "waits"},
    {"load_waits", &ProfileCounts::load_waits, nullptr},
    {"loads_in_flight", &ProfileCounts::loads_in_flight, "in flight", &ProfileCounts::load_waits},
}};
static_assert(sizeof(ProfileCounts) == profile_columns.size() * sizeof(std::uint64_t));

constexpr std::string_view page_start = R"(<!DOCTYPE html>
<meta charset="utf-8">
<title>wavejit profile</title>
<style>
body { font: 14px system-ui, sans-serif; margin: 2em; color: #222; background: #fff }
table { border-collapse: collapse; font: 12px ui-monospace, monospace }
th { position: sticky; top: 0; background: #eee; font-family: system-ui, sans-serif }
th, td { padding: 1px 7px; text-align: right; white-space: pre }
tr:hover { background: #f4f4f4 }
.source { text-align: left; border-left: 1px solid #bbb }
.file { text-align: left; font-weight: bold; padding-top: 1em }
</style>
<h1>wavejit profile</h1>
<p>Instructions that waves executed on the gcn device. These are counts, and not times.
<i>Conflicts</i> are extra turns of LDS banks. <i>Segments each</i> is how many pieces of 64 bytes
a global access touches, and <i>in flight</i> how many loads a wait finds on their way: both are
means. The darker a cell, the larger it is within its column.</p>
)";

double amount_in(const ProfileColumn& column, const ProfileCounts& counts) {
  const auto count = static_cast<double>(counts.*column.count);
  return column.per == nullptr || count == 0 ? count
                                             : count / static_cast<double>(counts.*column.per);
}

std::string shown_in(const ProfileColumn& column, const ProfileCounts& counts) {
  const double amount = amount_in(column, counts);
  return amount == 0 ? "" : formatted("{:.{}f}", amount, column.per != nullptr ? 1 : 0);
}

std::string as_html(llvm::StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printHTMLEscaped(text, stream);
  return escaped;
}

/// Empty for what is no plain file of a source's size, such as a device.
std::string source_text(const std::string& path) {
  constexpr std::uint64_t most_bytes = 16 << 20;
  try {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) ? read_file(path, most_bytes) : "";
  } catch (const Error&) {
    return {};
  }
}

/// One kernel's table.
class AnnotatedSource {
public:
  explicit AnnotatedSource(std::span<const ProfileLine> lines) {
    std::map<std::string, Lines> files;
    ProfileCounts totals;
    for (const ProfileLine& line : lines) {
      files[line.file][line.line] = line.counts;
      totals += line.counts;
      for (const auto [column, most] : llvm::zip(profile_columns, largest_))
        most = std::max(most, amount_in(column, line.counts));
    }
    html = formatted("<h2>{}</h2>\n<table>\n<tr>", as_html(lines.front().kernel));
    for (const ProfileColumn& column : profile_columns)
      if (column.title != nullptr) html += formatted("<th>{}", column.title);
    html += "<th>line<th class=source>source\n";
    add_row(totals, 0, "total", /*is_shaded=*/false);
    for (const auto& [file, counted] : files) add_file(file, counted);
    html += "</table>\n";
  }

  std::string html;

private:
  using Lines = std::map<std::uint32_t, ProfileCounts>;

  /// Shows the lines between two that were counted, unless they are many.
  void add_file(const std::string& file, const Lines& counted) {
    constexpr std::uint32_t longest_gap = 12;
    const std::string text = source_text(file);
    llvm::SmallVector<llvm::StringRef> source;
    llvm::StringRef(text).split(source, '\n');
    const auto source_of = [&](std::uint32_t line) {
      return line - 1 < source.size() ? source[line - 1].rtrim() : "";
    };
    html += formatted("<tr><td class=file colspan=14>{}\n",
                      file.empty() ? "Code with no source line" : as_html(file));
    std::uint32_t last = 0;
    for (const auto& [line, counts] : counted) {
      if (last != 0 && line - last <= longest_gap && !text.empty())
        while (++last < line) add_row({}, last, source_of(last));
      add_row(counts, line, source_of(line));
      last = line;
    }
  }

  void add_row(const ProfileCounts& counts, std::uint32_t line, llvm::StringRef text,
               bool is_shaded = true) {
    html += "<tr>";
    for (const auto [column, most] : llvm::zip(profile_columns, largest_)) {
      if (column.title == nullptr) continue;
      const double amount = is_shaded ? amount_in(column, counts) : 0;
      html += amount == 0 ? "<td>"
                          : formatted("<td style='background: rgba(240, 130, 40, {:.2f})'>",
                                      0.6 * amount / most);
      html += shown_in(column, counts);
    }
    html += formatted("<td>{}<td class=source>{}\n", line != 0 ? std::to_string(line) : "",
                      as_html(text));
  }

  std::array<double, profile_columns.size()> largest_{};
};

}  // namespace

ProfileCounts& ProfileCounts::operator+=(const ProfileCounts& other) {
  for (const ProfileColumn& column : profile_columns) this->*column.count += other.*column.count;
  return *this;
}

ProfileCounts Profile::totals() const {
  ProfileCounts sum;
  for (const ProfileLine& line : lines) sum += line.counts;
  return sum;
}

std::string Profile::to_json() const {
  return json_object([&](JsonWriter& json) {
    const auto write_counts = [&](const ProfileCounts& counts) {
      for (const ProfileColumn& column : profile_columns)
        json.attribute(column.name, counts.*column.count);
    };
    json.attributeObject("totals", [&] { write_counts(totals()); });
    write_objects(json, "lines", lines, [&](const ProfileLine& line) {
      json.attribute("kernel", json_text(line.kernel));
      json.attribute("file", json_text(line.file));
      json.attribute("line", line.line);
      write_counts(line.counts);
    });
  });
}

std::string Profile::to_table() const {
  std::vector<text_table::Row> rows{{{"kernel"}, {"line"}}};
  for (const ProfileColumn& column : profile_columns)
    if (column.title != nullptr) rows.front().push_back({column.title});
  const auto add = [&](text_table::Row row, const ProfileCounts& counts) {
    for (const ProfileColumn& column : profile_columns)
      if (column.title != nullptr) row.push_back({shown_in(column, counts)});
    rows.push_back(std::move(row));
  };
  for (const ProfileLine& line : lines) {
    const std::string place =
        formatted("{}:{}", llvm::sys::path::filename(line.file).str(), line.line);
    add({text_table::name_cell(line.kernel), text_table::name_cell(line.line != 0 ? place : "-")},
        line.counts);
  }
  add({{"total"}, {}}, totals());
  return text_table::aligned(rows, "ll" + std::string(profile_columns.size(), 'r'), false);
}

std::string Profile::to_html() const {
  std::string page(page_start);
  for (std::span rest(lines); !rest.empty();) {
    std::size_t count = 1;
    while (count < rest.size() && rest[count].kernel == rest.front().kernel) ++count;
    page += AnnotatedSource(rest.first(count)).html;
    rest = rest.subspan(count);
  }
  return llvm::json::isUTF8(page) ? page : llvm::json::fixUTF8(page);
}

std::string Profile::for_file(const std::string& name) const {
  if (name.ends_with(".html")) return to_html();
  return name.ends_with(".txt") || name == "-" ? to_table() : to_json() + "\n";
}

}  // namespace wavejit
