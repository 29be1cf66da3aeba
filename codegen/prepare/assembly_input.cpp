#include "codegen/prepare/assembly_input.h"

#include "codegen/read/source.h"
#include "llvm_host/bitcode.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace wavejit {
namespace {

using llvm::StringRef;

/// The operand of each line that holds the directive, without its quotes.
std::vector<std::string> operands_of(StringRef text, StringRef directive) {
  std::vector<std::string> operands;
  for (StringRef line : llvm::split(text, '\n')) {
    line = line.trim();
    if (!line.consume_front(directive) || line.empty() || !llvm::isSpace(line.front())) continue;
    line = line.ltrim();
    operands.push_back(line.consume_front("\"") ? line.rsplit('"').first.str()
                                                : line.split(';').first.rtrim().str());
  }
  return operands;
}

TargetId target_of_assembly(StringRef text, const PlanOptions& options) {
  const std::vector<std::string> named = operands_of(text, ".amdgcn_target");
  const std::string& arch = options.arch.empty() ? options.default_arch : options.arch;
  if (named.empty() && arch.empty())
    throw OptionError("the GCN names no GPU: choose one with arch, such as gfx942");
  if (named.empty()) return parse_target_id(arch);
  TargetId own = parse_target_id(named.front());
  if (options.arch.empty()) return own;
  const TargetId asked = parse_target_id(options.arch);
  const auto clash = [](std::optional<bool> left, std::optional<bool> right) {
    return left && right && left != right;
  };
  if (own.processor != asked.processor || clash(own.xnack, asked.xnack) ||
      clash(own.sramecc, asked.sramecc)) {
    throw CompileError(formatted("the GCN was made for {}, not for {}. Compile its IR instead.",
                                 own.str(), asked.str()));
  }
  return own;
}

}  // namespace

bool is_assembly(std::string_view input) {
  if (is_bitcode(input)) return false;
  // Zero bytes and byte-order marks are skipped too, so that the encoding does not matter.
  bool in_comment = false;
  for (const unsigned char letter : input) {
    if (letter == '\n' || letter == '\r') in_comment = false;
    if (letter == ';' || letter == '/') in_comment = true;
    if (!in_comment && letter > ' ' && letter < 0x80)
      return letter == '.' && StringRef(decode_text(input)).contains(".amd");
  }
  return false;
}

Plan plan_assembly(std::string_view input, const PlanOptions& options) {
  if (!options.kernel_options.empty() || !options.link.empty())
    throw OptionError("kernel options and libraries need LLVM IR, but the input is GCN");
  Unit unit{.ir = decode_text(input), .reason = "it is GCN"};
  unit.members = unit.kernels = operands_of(unit.ir, ".amdhsa_kernel");
  if (!StringRef(unit.ir).contains(".amdgpu_metadata"))
    throw ParseError("the GCN has no .amdgpu_metadata block, which a runtime needs to load it");
  Plan plan{.target = target_of_assembly(unit.ir, options), .is_assembly = true};
  plan.units.push_back(std::move(unit));
  return plan;
}

}  // namespace wavejit
