#include "emulator/isa/syntax.h"

#include "emulator/ops/minifloat.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <bit>

namespace wavejit::emulator::isa {
namespace {

using Kind = Operand::Kind;

/// Up to a space or a comma that stands in no brackets.
StringRef take_word(StringRef& text) {
  text = text.ltrim(" ,\t");
  std::size_t end = 0;
  for (int depth = 0; end < text.size() && (depth > 0 || (text[end] != ' ' && text[end] != ','));
       ++end)
    depth += (text[end] == '[' || text[end] == '(') - (text[end] == ']' || text[end] == ')');
  const StringRef word = text.take_front(end);
  text = text.drop_front(end);
  return word;
}

bool unwrap(StringRef& word, StringRef open, StringRef close) {
  if (word.size() < open.size() + close.size() || !word.starts_with(open) || !word.ends_with(close))
    return false;
  word = word.drop_front(open.size()).drop_back(close.size());
  return true;
}

/// `7` or `[4:7]`, of a file that starts at `base` and ends before `end`.
bool read_range(StringRef word, unsigned base, unsigned end, Operand& operand) {
  unwrap(word, "[", "]");
  const auto [from, to] = word.split(':');
  unsigned first = 0;
  unsigned last = 0;
  if (from.getAsInteger(10, first) || (to.empty() ? from : to).getAsInteger(10, last) ||
      base + last >= end)
    return false;
  operand.first = base + first;
  operand.count = last - first + 1;
  return true;
}

bool read_register(StringRef word, Operand& operand) {
  if (word.consume_back(".l")) operand.half = Operand::Half::low;
  if (word.consume_back(".h")) operand.half = Operand::Half::high;
  operand.kind = Kind::vector;
  if (word.starts_with("v") && read_range(word.drop_front(), 0, first_agpr, operand)) return true;
  if (word.starts_with("a") && read_range(word.drop_front(), first_agpr, vector_registers, operand))
    return true;
  operand.kind = Kind::scalar;
  if (word.starts_with("s") && read_range(word.drop_front(), 0, scalar::ttmp, operand)) return true;
  if (word.consume_front("ttmp")) return read_range(word, scalar::ttmp, scalar::m0, operand);
  const bool is_high = word.consume_back("_hi");
  operand.count =
      is_high || word.consume_back("_lo") || word == "m0" || word.ends_with("scc") ? 1 : 2;
  word.consume_front("src_");
  const unsigned first = llvm::StringSwitch<unsigned>(word)
                             .Case("vcc", scalar::vcc)
                             .Case("exec", scalar::exec)
                             .Case("m0", scalar::m0)
                             .Case("scc", scalar::scc)
                             .Case("shared_base", scalar::shared_base)
                             .Case("private_base", scalar::private_base)
                             .Case("flat_scratch", scalar::flat_scratch)
                             .Default(0);
  operand.first = first + is_high;
  return first != 0;
}

bool read_constant(StringRef word, Operand& operand) {
  unwrap(word, "lit(", ")");
  if (word.empty() || (!llvm::isDigit(word.front()) && word.front() != '-')) return false;
  if (double real = 0; word.contains('.') && llvm::to_float(word, real)) {
    operand.kind = Kind::real;
    operand.bits = std::bit_cast<u64>(real);
    return true;
  }
  const bool is_negative = word.consume_front("-");
  operand.kind = word.starts_with("0x") && !is_negative ? Kind::literal : Kind::integer;
  if (word.getAsInteger(0, operand.bits)) return false;
  if (is_negative) operand.bits = -operand.bits;
  return true;
}

std::optional<Operand> read_operand(StringRef word) {
  Operand operand;
  operand.neg = unwrap(word, "neg(", ")") ||
                (word.size() > 1 && !llvm::isDigit(word[1]) && word.consume_front("-"));
  operand.abs = unwrap(word, "|", "|");
  operand.sext = unwrap(word, "sext(", ")");
  if (word == "off" || word == "null" || read_constant(word, operand) ||
      read_register(word, operand))
    return operand;
  return std::nullopt;
}

}  // namespace

Operand Operand::as(char type) const {
  Operand typed = *this;
  if (kind == Kind::real) {
    const auto value = std::bit_cast<double>(bits);
    if (type == 'h' || type == 'H')
      typed.bits = encode_minifloat(value, Format::f16);
    else if (type == 'b' || type == 'B')
      typed.bits = std::bit_cast<u32>(static_cast<float>(value)) >> 16;
    else if (!StringRef("UId").contains(type))
      typed.bits = std::bit_cast<u32>(static_cast<float>(value));
    else if (value > 0.15 && value < 0.16)
      typed.bits = 0x3fc45f306dc9c882;  // 1 / 2 pi, as the manual gives it
  } else if (kind == Kind::literal && bits <= UINT32_MAX) {
    if (type == 'd') typed.bits = bits << 32;
    if (type == 'I') typed.bits = static_cast<i64>(static_cast<i32>(bits));
  }
  if (!is_register() && kind != Kind::none) typed.kind = Kind::integer;
  return typed;
}

Statement::Statement(StringRef text) : mnemonic(take_word(text)) {
  for (const StringRef encoding : {"_dpp", "_sdwa", "_e32", "_e64"})
    mnemonic.consume_back(encoding);
  for (StringRef word = take_word(text); !word.empty(); word = take_word(text)) {
    if (const std::optional<Operand> operand = read_operand(word)) {
      operands.push_back(*operand);
      continue;
    }
    const StringRef name = word.take_until([](char it) { return it == ':' || it == '('; });
    StringRef value = word.drop_front(name.size());
    if (!unwrap(value, "(", ")")) value.consume_front(":");
    modifiers_.emplace_back(name, value);
  }
}

const Operand& Statement::operand(unsigned index) const {
  if (index >= operands.size()) throw Unsupported("these operands");
  return operands[index];
}

std::optional<StringRef> Statement::take(StringRef name) {
  const auto* found = llvm::find_if(modifiers_, [&](const auto& it) { return it.first == name; });
  if (found == modifiers_.end()) return std::nullopt;
  const StringRef value = found->second;
  modifiers_.erase(found);
  return value;
}

i64 Statement::take_number(StringRef name, i64 otherwise) {
  if (const auto value = take(name); value && value->getAsInteger(0, otherwise))
    throw Unsupported("this form of " + name.str());
  return otherwise;
}

std::optional<u32> Statement::take_list(StringRef name, unsigned width) {
  const auto value = take(name);
  if (!value) return std::nullopt;
  u32 bits = 0;
  for (unsigned shift = 0; const char letter : *value)
    if (llvm::isDigit(letter))
      bits |= static_cast<u32>(letter - '0') << std::exchange(shift, shift + width);
  return bits;
}

void Statement::require_understood() const {
  if (!modifiers_.empty()) throw Unsupported("'" + modifiers_.front().first.str() + "'");
}

}  // namespace wavejit::emulator::isa
