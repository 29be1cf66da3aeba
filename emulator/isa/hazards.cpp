#include "emulator/isa/hazards.h"

#include "support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace wavejit::emulator::isa {
namespace {

void mark(Instruction& instruction, std::string text) {
  instruction.run = [run = std::move(instruction.run), text = std::move(text)](Wave& wave) {
    if (wave.checks_hazards) wave.fail(FindingKind::hazard, text);
    run(wave);
  };
}

/// The register in the first or second source field of one half of a dual instruction.
std::optional<unsigned> dual_source(const Statement& half, unsigned field) {
  // The constant factor of these two is written between their fields.
  const unsigned index = 1 + field + (field == 1 && half.mnemonic.contains("fmamk") ? 1 : 0);
  if (index >= half.operands.size() || !half.operands[index].is_vector()) return std::nullopt;
  if (field == 1 && half.mnemonic.contains("fmamk")) return std::nullopt;  // it is read as a third
  return half.operands[index].first;
}

bool has_sources_of_one_parity(StringRef text) {
  const auto [left, right] = text.split(" :: ");
  const Statement x(left);
  const Statement y(right);
  return llvm::any_of(std::array{0U, 1U}, [&](unsigned field) {
    const auto a = dual_source(x, field);
    const auto b = dual_source(y, field);
    return a && b && *a % 2 == *b % 2;
  });
}

/// Whether a VALU instruction writes `data` within so many wait states from `next` on.
bool is_overwritten(const Instruction* next, const Span& data, int states) {
  for (; states > 0 && !next->text.empty(); ++next) {
    const Statement statement(next->text);
    if (statement.mnemonic.starts_with("v_") && !statement.operands.empty() &&
        Span(statement.operand(0)).overlaps(data))
      return true;
    states -= statement.mnemonic == "s_nop" ? static_cast<int>(statement.operand(0).bits) + 1 : 1;
    if (next->branch != nullptr && is_overwritten(next->branch, data, states)) return true;
    if (is_among(statement.mnemonic, "s_branch s_endpgm s_setpc_b64")) break;
  }
  return false;
}

void check_wide_store(Instruction& store) {
  const Statement statement(store.text);
  const bool is_buffer = statement.mnemonic.starts_with("buffer_");
  const int states = is_buffer && statement.operands.back().is_register() ? 1 : 2;
  if (is_overwritten(&store + 1, Span(statement.operand(is_buffer ? 0 : 1)), states))
    mark(store, formatted("a vector instruction overwrites the data of this wide store, which "
                          "needs {} wait state{} after it",
                          states, states == 1 ? "" : "s"));
}

}  // namespace

bool swaps_sources(StringRef mnemonic, const Gpu& gpu) {
  if (mnemonic.starts_with("v_subrev_") || mnemonic.starts_with("v_subbrev_"))
    return !mnemonic.contains("_f");
  return gpu.generation < 11 && mnemonic.contains("rev_") &&
         (mnemonic.starts_with("v_lsh") || mnemonic.starts_with("v_ashr"));
}

void mark_hazards(std::span<Instruction> code, const Gpu& gpu) {
  const bool is_cdna3_or_4 = gpu.generation == 9 && gpu.processor != "gfx90a";
  StringRef previous;
  for (Instruction& instruction : code) {
    const StringRef text = instruction.text;
    const StringRef mnemonic = text.split(' ').first;
    if (gpu.generation == 11 && mnemonic.starts_with("v_dual_") &&
        !previous.contains("va_vdst(0)") && has_sources_of_one_parity(text))
      mark(instruction,
           "the two halves read registers of one parity, so the GPU can read a stale value");
    if (mnemonic.ends_with("_dpp") && swaps_sources(mnemonic, gpu))
      mark(
          instruction,
          "the GPU applies DPP to the second source of a reversed operation, and not to the first");
    if (is_cdna3_or_4 &&
        (mnemonic.ends_with("_store_dwordx3") || mnemonic.ends_with("_store_dwordx4")))
      check_wide_store(instruction);
    previous = text;
  }
}

}  // namespace wavejit::emulator::isa
