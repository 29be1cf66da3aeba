#include "code_object/disassembly.h"
#include "support/text.h"
#include "support/text_table.h"

#include <wavejit/code_object.h>
#include <wavejit/tuning.h>

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <map>

namespace wavejit {
namespace {

using text_table::aligned;
using text_table::Cell;
using text_table::name_cell;
using text_table::Row;
using text_table::Tone;

Cell number_cell(std::uint64_t value) { return {std::to_string(value)}; }

std::string scratch_of(const KernelInfo& kernel) {
  return std::to_string(kernel.scratch_bytes) + (kernel.dynamic_stack ? "+dynamic" : "");
}

std::string describe_limit(const Occupancy& occupancy) {
  if (occupancy.limit == OccupancyLimit::block_size) return "block size";
  if (occupancy.limit == OccupancyLimit::waves_per_eu) return "waves-per-EU bound";
  std::string text;
  for (const auto& [name, excess] :
       {std::pair("VGPRs", occupancy.excess_vgprs), std::pair("SGPRs", occupancy.excess_sgprs),
        std::pair("LDS", occupancy.excess_lds_bytes)})
    if (excess != 0) text += formatted("{}{} (-{})", text.empty() ? "" : ", ", name, excess);
  return text;
}

Row row_for(const KernelInfo& kernel, std::string_view arch) {
  Row row{name_cell(kernel.name),
          number_cell(kernel.vgprs),
          number_cell(kernel.agprs),
          number_cell(kernel.sgprs),
          number_cell(kernel.vgpr_spills),
          number_cell(kernel.sgpr_spills),
          {scratch_of(kernel)},
          number_cell(std::uint64_t{kernel.lds_bytes} + kernel.dynamic_lds_bytes),
          number_cell(kernel.occupancy),
          {describe_limit(explain_occupancy(arch, kernel))}};
  if (!kernel.uses_stack()) return row;
  row.push_back({"!"});
  for (Cell& cell : row) cell.tone = Tone::bad;
  return row;
}

std::string repair_table(const std::vector<RepairAttempt>& repairs, bool colour) {
  std::vector<Row> rows{{{"repair of"}, {"tried"}, {"scratch"}, {"VGPRs"}, {"waves/SIMD"}}};
  for (const RepairAttempt& attempt : repairs) {
    rows.push_back({name_cell(attempt.kernel),
                    {attempt.change},
                    number_cell(attempt.scratch_bytes),
                    number_cell(attempt.vgprs),
                    number_cell(attempt.occupancy),
                    {attempt.kept ? "kept" : "", Tone::good}});
  }
  return aligned(rows, "llrrrl", colour);
}

/// One of the two code objects of a comparison.
class Side {
public:
  explicit Side(const CodeObject& code) {
    for (const KernelInfo& kernel : code.kernels()) kernels_[kernel.name] = &kernel;
    if (!can_disassemble(code.arch())) return;
    for (MachineFunction& function : decode_functions(code, ""))
      for (MachineInstruction& instruction : function.instructions)
        code_[function.name].push_back(std::move(instruction.text));
  }

  [[nodiscard]] const KernelInfo* find(std::string_view name) const {
    const auto found = kernels_.find(name);
    return found == kernels_.end() ? nullptr : found->second;
  }
  /// Empty for a GPU that has no disassembler.
  const std::vector<std::string>& code(const std::string& name) { return code_[name]; }

private:
  std::map<std::string_view, const KernelInfo*> kernels_;
  std::map<std::string, std::vector<std::string>> code_;
};

Cell change(std::uint64_t before, std::uint64_t after, bool more_is_better = false) {
  if (before == after) return number_cell(after);
  return {formatted("{} -> {}", before, after),
          (after > before) == more_is_better ? Tone::good : Tone::bad};
}

Row compare_kernels(const KernelInfo& before, const KernelInfo& after,
                    const std::vector<std::string>& old_code,
                    const std::vector<std::string>& new_code) {
  Cell scratch = change(before.scratch_bytes, after.scratch_bytes);
  scratch.text = scratch_of(before);
  if (scratch.text != scratch_of(after)) scratch.text += " -> " + scratch_of(after);
  const bool readable = !old_code.empty() && !new_code.empty();
  return {name_cell(after.name),
          change(before.vgprs, after.vgprs),
          change(before.sgprs, after.sgprs),
          change(before.vgpr_spills, after.vgpr_spills),
          std::move(scratch),
          change(before.lds_bytes, after.lds_bytes),
          change(before.occupancy, after.occupancy, /*more_is_better=*/true),
          readable ? change(old_code.size(), new_code.size()) : Cell{"-"},
          change(before.code_bytes, after.code_bytes),
          {!readable ? "" : (old_code == new_code ? "same" : "differs")}};
}

Row one_sided(const KernelInfo& kernel, const std::vector<std::string>& code, const char* note) {
  Row row = compare_kernels(kernel, kernel, code, code);
  row.back().text = note;
  return row;
}

}  // namespace

std::string CodeObject::to_table(bool colour) const {
  std::vector<Row> rows(1);
  for (const char* heading : {"kernel", "VGPRs", "AGPRs", "SGPRs", "VGPR spills", "SGPR spills",
                              "scratch", "LDS", "waves/SIMD", "limit (to gain one)"})
    rows.front().push_back({heading});
  for (const KernelInfo& kernel : kernels()) rows.push_back(row_for(kernel, arch()));
  std::string text = aligned(rows, "lrrrrrrrrll", colour);
  if (report_ && !report_->repairs.empty()) text += "\n" + repair_table(report_->repairs, colour);
  return text;
}

std::string compare(const CodeObject& before, const CodeObject& after, bool colour) {
  Side old_side(before);
  Side new_side(after);
  std::vector<Row> rows(1);
  for (const char* heading : {"kernel", "VGPRs", "SGPRs", "VGPR spills", "scratch", "LDS",
                              "waves/SIMD", "instructions", "code bytes", "code"})
    rows.front().push_back({heading});
  for (const KernelInfo& kernel : before.kernels()) {
    const KernelInfo* other = new_side.find(kernel.name);
    const std::vector<std::string>& code = old_side.code(kernel.name);
    rows.push_back(other != nullptr
                       ? compare_kernels(kernel, *other, code, new_side.code(kernel.name))
                       : one_sided(kernel, code, "removed"));
  }
  for (const KernelInfo& kernel : after.kernels())
    if (old_side.find(kernel.name) == nullptr)
      rows.push_back(one_sided(kernel, new_side.code(kernel.name), "added"));
  const std::string targets =
      before.arch() == after.arch()
          ? ""
          : formatted("{} -> {}\n", name_cell(before.arch()).text, name_cell(after.arch()).text);
  return targets + aligned(rows, "lrrrrrrrrl", colour);
}

}  // namespace wavejit
