#include "codegen/prepare/assembly_input.h"

#include "codegen/read/source.h"
#include "llvm_host/bitcode.h"
#include "support/text.h"
#include "target/target_match.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <utility>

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
  if (!options.arch.empty() && !targets_agree(own.str(), options.arch))
    refuse_other_target("the GCN", own.str(), options.arch);
  return own;
}

/// The first word after the comments. Zero bytes and byte-order marks are skipped too, so that the
/// encoding does not matter.
std::string opening_of(std::string_view input) {
  constexpr std::size_t enough = 16;
  enum : std::uint8_t { code, line_comment, block_comment } state = code;
  std::string opening;
  char previous = 0;
  for (const char letter : input) {
    if (letter == 0 || !llvm::isASCII(letter)) continue;
    const char before = std::exchange(previous, letter);
    if (state == block_comment) {
      if (before == '*' && letter == '/') state = code;
    } else if (state == line_comment) {
      if (letter == '\n' || letter == '\r') state = code;
    } else if (opening == "/") {
      state = letter == '*' ? block_comment : line_comment;
      previous = 0;
      opening.clear();
    } else if (opening.empty() && (letter == ';' || letter == '#')) {
      state = line_comment;
    } else if (!opening.empty() && !llvm::isAlnum(letter) && letter != '_' && letter != '.') {
      break;
    } else if (letter > ' ') {
      opening += letter;
    }
    if (opening.size() == enough) break;
  }
  return opening;
}

/// Newer LLVMs write `amdgpu9.42-amd-amdhsa-unknown-gfx942`.
std::string with_older_target(std::string text) {
  const llvm::Regex newer("amd(gpu[0-9a-z.]*-amd-amdhsa-[a-z]*|gcn-amd-amdhsa-unknown)-gfx");
  while (newer.match(text)) text = newer.sub("amdgcn-amd-amdhsa--gfx", text);
  return text;
}

}  // namespace

bool is_assembly(std::string_view input) {
  if (is_bitcode(input)) return false;
  const std::string opening = opening_of(input);
  if (opening.starts_with('.')) return StringRef(decode_text(input)).contains(".amd");
  // Else it could be a constant or a label.
  const auto words_of_ir = {"source_filename", "target", "define",
                            "declare",         "module", "attributes"};
  return (llvm::isAlpha(opening[0]) || opening[0] == '_') &&
         !llvm::is_contained(words_of_ir, opening) &&
         StringRef(decode_text(input)).contains(".amdgpu_metadata");
}

Plan plan_assembly(std::string_view input, const PlanOptions& options) {
  if (!options.kernel_options.empty() || !options.link.empty() || !options.merge.empty())
    throw OptionError("kernel options, link and merge need LLVM IR, but the input is GCN");
  Unit unit{.ir = with_older_target(decode_text(input)), .reason = "it is GCN"};
  unit.members = unit.kernels = operands_of(unit.ir, ".amdhsa_kernel");
  if (!StringRef(unit.ir).contains(".amdgpu_metadata"))
    throw ParseError("the GCN has no .amdgpu_metadata block, which a runtime needs to load it");
  Plan plan{.target = target_of_assembly(unit.ir, options), .is_assembly = true};
  plan.units.push_back(std::move(unit));
  return plan;
}

}  // namespace wavejit
