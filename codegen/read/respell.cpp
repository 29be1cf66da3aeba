#include "codegen/read/respell.h"

#include "codegen/read/float_literal.h"
#include "support/text.h"

#include <wavejit/compiler.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <array>
#include <bit>

namespace wavejit {
namespace {

using llvm::StringRef;

/// Walks the text token by token. LLVM's own lexer gives up on the very tokens that we look for.
class Scanner {
public:
  explicit Scanner(StringRef text) : text(text) {}

  /// A token is a word or number, a name with its sigil, a string with its quotes, or one sign.
  bool next() {
    previous = token;
    std::size_t start = end_;
    for (; start < text.size() && (llvm::isSpace(text[start]) || skip_comment(start)); ++start) {
    }
    if (start >= text.size()) return false;
    end_ = start + 1;
    if (text[start] == '"') {
      end_ = std::min(text.find('"', end_), text.size() - 1) + 1;
    } else if (is_word_letter(text[start]) || StringRef("%@!#").contains(text[start])) {
      while (end_ < text.size() && is_word_letter(text[end_])) ++end_;
    }
    token = text.slice(start, end_);
    return true;
  }

  [[nodiscard]] StringRef rest() const { return text.substr(end_); }
  [[nodiscard]] bool is_label() const { return rest().starts_with(":"); }
  [[nodiscard]] StringRef rest_of_line() const { return rest().split('\n').first; }
  [[nodiscard]] bool is_value_of(StringRef name) const {
    return previous == "=" &&
           text.take_front(previous.data() - text.data()).rtrim().ends_with(name);
  }
  /// What stands in the brackets that follow the token at once.
  [[nodiscard]] std::optional<StringRef> bracketed() const {
    const StringRef line = rest().take_until([](char it) { return it == ')' || it == '\n'; });
    if (!line.starts_with("(") || !rest().substr(line.size()).starts_with(")")) return std::nullopt;
    return line.drop_front();
  }

  /// Replaces the token, and `more` letters after it.
  void replace(std::string replacement, std::size_t more = 0) {
    end_ += more;
    const std::size_t start = token.data() - text.data();
    edits.push_back({start, end_ - start, std::move(replacement)});
  }

  /// Removes the token's whole line.
  void remove_line() {
    const std::size_t start = text.rfind('\n', end_) + 1;
    while (!edits.empty() && edits.back().start >= start) edits.pop_back();
    end_ += rest_of_line().size();
    edits.push_back({start, end_ - start, ""});
  }

  [[nodiscard]] bool in_declaration() const {
    return text.substr(text.rfind('\n', end_) + 1).ltrim().starts_with("declare ");
  }

  const StringRef text;
  StringRef token;
  StringRef previous;
  std::vector<Respelling::Edit> edits;
  std::string processor;
  std::optional<bool> has_own_async_counter;

private:
  static bool is_word_letter(char letter) {
    return llvm::isAlnum(letter) || letter == '.' || letter == '_' || letter == '-' ||
           letter == '+' || letter == '$';
  }

  /// Moves to the last letter of a comment that starts here.
  bool skip_comment(std::size_t& at) const {
    if (text[at] == ';') {
      at = std::min(text.find('\n', at), text.size());
    } else if (text[at] == '/' && text.substr(at).starts_with("/*")) {
      at = std::min(text.find("*/", at), text.size()) + 1;
    } else {
      return false;
    }
    return true;
  }

  std::size_t end_ = 0;
};

/// `amdgpu9.42` is gfx942. A shorter one, such as `amdgpu10.3`, stands for a family.
void respell_triple(Scanner& scanner) {
  if (!scanner.is_value_of("triple") || !scanner.token.contains('-')) return;
  const auto [arch, rest] = scanner.token.drop_front(StringRef("\"amdgpu").size()).split('-');
  const auto [major, minor] = arch.split('.');
  if (minor.size() >= 2) scanner.processor = ("gfx" + major + minor.take_front(2)).str();
  scanner.replace(("\"amdgcn-" + rest).str());
}

/// `po3` and `pz1` say how a null pointer is stored, which the back end knows by itself.
void drop_null_pointer_flags(Scanner& scanner) {
  if (!scanner.is_value_of("datalayout")) return;
  llvm::SmallVector<std::string> parts;
  for (StringRef part : llvm::split(scanner.token, '-')) {
    const bool flagged = part.consume_front("po") || part.consume_front("pz");
    parts.push_back((flagged ? "p" : "") + part.str());
  }
  if (std::string layout = llvm::join(parts, "-"); layout != scanner.token)
    scanner.replace(std::move(layout));
}

void respell_denormal_modes(Scanner& scanner) {
  const auto modes = scanner.bracketed();
  if (!modes) return;
  std::string attributes;
  for (StringRef part : llvm::split(*modes, ',')) {
    part = part.trim();
    const bool of_float = part.consume_front("float:");
    llvm::SmallVector<StringRef, 2> kinds;
    for (const StringRef kind : llvm::split(part, '|')) {
      kinds.push_back(llvm::StringSwitch<StringRef>(kind.trim())
                          .Case("preservesign", "preserve-sign")
                          .Case("positivezero", "positive-zero")
                          .Default(kind.trim()));
    }
    attributes += formatted(R"({}"denormal-fp-math{}"="{}")", attributes.empty() ? "" : " ",
                            of_float ? "-f32" : "", llvm::join(kinds, ","));
  }
  scanner.replace(attributes, modes->size() + 2);
}

void give_true_value(Scanner& scanner) {
  if (!scanner.rest().ltrim().starts_with("=") && scanner.previous != "!" &&
      scanner.previous != "c")
    scanner.replace(scanner.token.str() + "=\"true\"");
}

void drop_word(Scanner& scanner) {
  if (!scanner.is_label()) scanner.replace("");
}

void quote_word(Scanner& scanner) {
  if (!scanner.is_label()) scanner.replace(formatted("\"{}\"", scanner.token.str()));
}

/// With a size, the attribute promises less than LLVM 22's does.
void drop_if_sized(Scanner& scanner) {
  if (const auto size = scanner.bracketed()) scanner.replace("", size->size() + 2);
}

void respell_target_memory(Scanner& scanner) {
  const StringRef access =
      scanner.rest().take_until([](char it) { return it == ',' || it == ')'; });
  if (llvm::is_contained({": none", ": read", ": write", ": readwrite"}, access))
    scanner.replace(formatted("target_mem0{0}, target_mem1{0}", access.str()), access.size());
}

void drop_fast_math_flags(Scanner& scanner) {
  constexpr auto flags = std::to_array<StringRef>(
      {" fast ", " nnan ", " ninf ", " nsz ", " arcp ", " contract ", " afn ", " reassoc "});
  StringRef rest = scanner.rest();
  const auto take = [&](StringRef flag) {
    return rest.starts_with(flag) && rest.consume_front(flag.drop_back());
  };
  std::size_t count = 0;
  for (take(" nneg "); llvm::any_of(flags, take);) ++count;
  if (count > 0) scanner.replace(scanner.token.str(), scanner.rest().size() - rest.size());
}

bool is_byte_type(StringRef word) {
  return word.consume_front("b") && !word.empty() && llvm::all_of(word, llvm::isDigit);
}

/// LLVM 22 moves raw memory as integers.
void respell_byte_type(Scanner& scanner) {
  if (is_byte_type(scanner.token) && !scanner.is_label())
    scanner.replace("i" + scanner.token.drop_front().str());
}

void respell_byte_cast(Scanner& scanner) {
  const auto [from, to] = scanner.rest_of_line().ltrim().split(" to ");
  const auto word = [](StringRef text) { return text.take_while(llvm::isAlnum); };
  if (is_byte_type(word(from)) && word(to) == "ptr") scanner.replace("inttoptr");
  if (word(from) == "ptr" && is_byte_type(word(to))) scanner.replace("ptrtoint");
}

void respell_disabled_loop_pass(Scanner& scanner) {
  if (scanner.previous == "!")
    scanner.replace(scanner.token.rsplit('.').first.str() + ".enable\", i1 false");
}

void drop_language_dialect(Scanner& scanner) {
  StringRef rest = scanner.rest();
  if (!rest.consume_front(": DW_LLVM_LANG_DIALECT_") || scanner.previous != ",") return;
  rest = rest.drop_while([](char it) { return llvm::isAlnum(it) || it == '_'; });
  scanner.token = scanner.previous;
  scanner.replace("", scanner.rest().size() - rest.size());
}

/// LLVM 22 has the same copies to LDS under their plain names, and declares what a module calls.
void respell_async_copy(Scanner& scanner) {
  const std::size_t mark = scanner.token.find(".load.async.");
  if (mark == StringRef::npos) return;
  const StringRef kind = scanner.token.substr(mark + StringRef(".load.async.").size());
  const bool is_generic = mark == StringRef("@llvm.amdgcn").size() && kind.starts_with("to.lds");
  if (kind != "lds" && !is_generic) return;
  if (scanner.in_declaration())
    scanner.remove_line();
  else
    scanner.replace((scanner.token.take_front(mark) + ".load." + kind).str());
}

/// LLVM 22 has no marks, so a wait for some copies waits for all. gfx1250 counts them apart.
void respell_async_mark(Scanner& scanner) {
  if (!scanner.has_own_async_counter) {
    scanner.has_own_async_counter = false;
    for (Scanner other(scanner.text); other.next();)
      if (other.token.starts_with("@llvm.amdgcn.") &&
          (other.token.contains(".lds.b") || other.token.contains(".tensor.")))
        scanner.has_own_async_counter = true;
  }
  if (*scanner.has_own_async_counter) return;
  constexpr unsigned wait_for_vector_memory = 0x0F70;
  const auto count = scanner.bracketed();
  if (!count || count->empty() || scanner.in_declaration())
    scanner.remove_line();
  else
    scanner.replace(formatted("@llvm.amdgcn.s.waitcnt(i32 {})", wait_for_vector_memory),
                    count->size() + 2);
}

void respell_denormal_mark(Scanner& scanner) { scanner.replace("!amdgpu.ignore.denormal.mode"); }

struct Spelling {
  std::string_view token;  ///< A `*` at its end stands for any text.
  void (*respell)(Scanner&);
};

// One row for each spelling, and one case in tests/codegen/read/test_newer_ir.py. Floating-point
// literals are in float_literal.cpp, and intrinsics that changed their types in upgrade.cpp.
constexpr auto spellings = std::to_array<Spelling>({
    {"\"amdgpu*", respell_triple},
    {"\"e-*", drop_null_pointer_flags},
    {"denormal_fpenv", respell_denormal_modes},
    {"\"uniform-work-group-size\"", give_true_value},
    {"nooutline", quote_word},
    {"noipa", drop_word},
    {"nofreeobj", drop_word},
    {"flatten", drop_word},
    {"dead_on_return", drop_if_sized},
    {"target_mem", respell_target_memory},
    {"sitofp", drop_fast_math_flags},
    {"uitofp", drop_fast_math_flags},
    {"b*", respell_byte_type},
    {"bitcast", respell_byte_cast},
    {"\"llvm.loop.vectorize.disable\"", respell_disabled_loop_pass},
    {"\"llvm.loop.distribute.disable\"", respell_disabled_loop_pass},
    {"!atomic.ignore.denormal.mode", respell_denormal_mark},
    {"dialect", drop_language_dialect},
    {"@llvm.amdgcn.*", respell_async_copy},
    {"@llvm.amdgcn.asyncmark", respell_async_mark},
    {"@llvm.amdgcn.wait.asyncmark", respell_async_mark},
});

/// For each letter, the rows that start with it, as bits.
constexpr auto rows_by_letter = [] {
  std::array<std::uint64_t, 256> rows{};
  for (std::size_t i = 0; i < spellings.size(); ++i)
    rows[static_cast<unsigned char>(spellings[i].token.front())] |= std::uint64_t{1} << i;
  return rows;
}();

void apply_spellings(Scanner& scanner) {
  const std::string_view token = scanner.token;
  for (auto rows = rows_by_letter[static_cast<unsigned char>(token.front())]; rows != 0;
       rows &= rows - 1) {
    const Spelling& row = spellings[std::countr_zero(rows)];
    if (row.token.ends_with('*') ? token.starts_with(row.token.substr(0, row.token.size() - 1))
                                 : token == row.token)
      row.respell(scanner);
  }
}

const llvm::fltSemantics* float_type_named(StringRef word) {
  return llvm::StringSwitch<const llvm::fltSemantics*>(word)
      .Case("half", &llvm::APFloat::IEEEhalf())
      .Case("bfloat", &llvm::APFloat::BFloat())
      .Case("float", &llvm::APFloat::IEEEsingle())
      .Case("double", &llvm::APFloat::IEEEdouble())
      .Default(nullptr);
}

void respell_literal(Scanner& scanner, const llvm::fltSemantics& type) {
  const char first = scanner.token.front();
  if (!llvm::isDigit(first) && first != '-' && first != '+' && !scanner.token.starts_with("f0x"))
    return;
  const auto payload = scanner.token.ends_with("nan") ? scanner.bracketed() : std::nullopt;
  const std::size_t more = payload ? payload->size() + 2 : 0;
  if (scanner.is_label()) return;
  if (auto old = respell_float({scanner.token.data(), scanner.token.size() + more}, type))
    scanner.replace(std::move(*old), more);
}

}  // namespace

Respelling::Respelling(std::string original) : original_(std::move(original)) {
  Scanner scanner(original_);
  const llvm::fltSemantics* type = nullptr;  // a literal has the one that was named last
  while (scanner.next()) {
    const StringRef token = scanner.token;
    if (token.front() == '%') continue;
    if (token == "=" || token.ends_with("fp128") || token == "x86_fp80")
      type = nullptr;
    else if (const llvm::fltSemantics* named = float_type_named(token))
      type = named;
    else if (type != nullptr)
      respell_literal(scanner, *type);
    apply_spellings(scanner);
  }
  edits_ = std::move(scanner.edits);
  processor_ = std::move(scanner.processor);
  std::size_t done = 0;
  for (const Edit& edit : edits_) {
    text_.append(original_, done, edit.start - done).append(edit.text);
    done = edit.start + edit.size;
  }
  if (is_newer()) text_.append(original_, done);
}

std::size_t Respelling::original_offset(std::size_t offset) const {
  for (const Edit& edit : edits_) {
    if (offset < edit.start) break;
    if (offset < edit.start + edit.text.size()) return edit.start;
    offset = offset - edit.text.size() + edit.size;
  }
  return std::min(offset, original_.size());
}

std::string respell(std::string_view ir) { return Respelling(std::string(ir)).text(); }

}  // namespace wavejit
