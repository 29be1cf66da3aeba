#include "codegen/read/source.h"

#include "codegen/ir/limits.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <array>

namespace wavejit {
namespace {

using namespace std::string_view_literals;

struct Format {
  std::string_view sign;
  std::string_view description;
};

constexpr std::array binary_formats{
    Format{"\x03\x02\x23\x07"sv, "SPIR-V"},
    Format{"\x07\x23\x02\x03"sv, "SPIR-V"},
    Format{"ML\xefR"sv, "MLIR bytecode"},
    Format{"\x1f\x8b"sv, "compressed with gzip"},
    Format{"\x28\xb5\x2f\xfd"sv, "compressed with zstd"},
    Format{"\xfd\x37zXZ"sv, "compressed with xz"},
    Format{"BZh"sv, "compressed with bzip2"},
    Format{"PK\x03\x04"sv, "a zip archive"},
    Format{"\x93NUMPY"sv, "a NumPy array"},
};

// Here the sign is a regular expression, tried in this order on the start of the text.
constexpr std::array text_formats{
    Format{"^ *(module( @[^ ]+)?( attributes.*)? *\\{|(gpu|func|llvm|tt)\\.(func|module) |"
           "\"builtin\\.module\"|#(loc|map|blocked)[0-9]* = )",
           "MLIR, not LLVM IR. Lower it, then run mlir-translate --mlir-to-llvmir."},
    Format{"^ *(; SPIR-V|OpCapability )", "SPIR-V assembly, not LLVM IR."},
    Format{"^[ \t]*\\.target sm_", "NVIDIA PTX, not LLVM IR."},
    Format{"^[ \t]*\\.(amdgcn_target|amdhsa_kernel) ", "GCN assembly, where LLVM IR is needed."},
    Format{"^ *(@triton\\.jit|import [a-z]|from [a-z_.]+ import )", "Python source, not LLVM IR."},
    Format{"^ *# *(include|define|pragma)|__global__|__device__|__kernel ",
           "HIP, CUDA or other C-like source, not LLVM IR. Make IR of it with clang -x hip "
           "--offload-device-only -emit-llvm."},
};

void refuse_binary(std::string_view bytes) {
  std::string_view description;
  if (bytes.starts_with("\177ELF")) {
    constexpr std::size_t machine_offset = 18;
    const bool amdgpu = bytes.size() > machine_offset && bytes[machine_offset] == '\xe0';
    description = amdgpu ? "an HSACO (an AMDGPU code object that is already compiled)"
                         : "an ELF file for the host or another machine";
  }
  for (const Format& format : binary_formats)
    if (bytes.starts_with(format.sign)) description = format.description;
  if (!description.empty())
    throw ParseError(formatted("the input is {}, not LLVM IR", description));
}

/// Text with no byte-order mark is UTF-8 already.
std::string to_utf8(std::string_view bytes) {
  const bool is_utf32 = bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv);
  if (!is_utf32 && !llvm::hasUTF16ByteOrderMark(bytes)) return std::string(bytes);
  const std::string wide(bytes);  // aligned, as the converters need
  const llvm::ArrayRef<char> units(wide.data(), wide.size());
  std::string text;
  if (is_utf32 ? llvm::convertUTF32ToUTF8String(units, text)
               : llvm::convertUTF16ToUTF8String(units, text))
    return text;
  throw ParseError(formatted("the input is binary data or damaged UTF-{} text, not LLVM IR",
                             is_utf32 ? 32 : 16));
}

void normalise_line_ends(std::string& text) {
  if (text.find('\r') == std::string::npos) return;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

/// LLVM's parser recurses once for each open bracket.
void check_nesting(std::string_view text) {
  unsigned depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    switch (text[i]) {
    case ';': i = std::min(text.find('\n', i), text.size()); break;
    case '"': i = std::min(text.find('"', i + 1), text.size()); break;
    case '/':
      if (text.substr(i).starts_with("/*")) i = std::min(text.find("*/", i), text.size());
      break;
    case ')':
    case ']':
    case '}':
    case '>': depth -= depth > 0 ? 1 : 0; break;
    case '(':
    case '[':
    case '{':
    case '<':
      if (++depth <= limits::nesting) break;
      throw LimitError(formatted("line {} is nested too deeply: the limit is a depth of {}",
                                 1 + std::ranges::count(text.substr(0, i), '\n'), limits::nesting));
    default: break;
    }
  }
}

bool matches(std::string_view pattern, llvm::StringRef text) {
  return llvm::Regex(pattern, llvm::Regex::Newline).match(text);
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  refuse_binary(bytes);
  std::string text = to_utf8(bytes);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (bytes.starts_with("\xff\xfe") && text.starts_with("BC"))
    throw ParseError("the input is bitcode that a text redirect has damaged; write it with -o");
  normalise_line_ends(text);
  check_nesting(text);
  return text;
}

std::string_view describe_stray_character(std::string_view text) {
  if (text.starts_with("\x1b[")) return "a terminal's colour code";
  if (text.starts_with("\u00a0")) return "a non-breaking space";
  if (!text.empty() && static_cast<unsigned char>(text.front()) >= 0x80)
    return "a non-ASCII character, which only a quoted name or a comment may hold,";
  return {};
}

std::string describe_foreign_text(std::string_view text) {
  constexpr std::size_t sample_size = 1U << 16U;
  const llvm::StringRef start = llvm::StringRef(text).take_front(sample_size);
  if (!matches("^(define|declare|target|source_filename) ", start)) {
    for (const Format& format : text_formats)
      if (matches(format.sign, start)) return formatted("The input is {}", format.description);
    if (!start.contains('\n') && matches("\\.(ll|bc|s|hsaco)$", start))
      return "The input is a file's name, where its contents are needed. In Python, pass a Path.";
    if (start.contains('\0')) return "The input is binary data, neither LLVM text nor bitcode.";
  }
  return {};
}

unsigned producer_version(std::string_view text) {
  unsigned producer = 0;
  for (const llvm::StringRef mark : {"clang version ", "LLVM version "})
    if (producer == 0) llvm::StringRef(text).rsplit(mark).second.consumeInteger(10, producer);
  return producer;
}

}  // namespace wavejit
