#include "codegen/read/parse.h"

#include "codegen/read/intrinsic_signatures.h"
#include "codegen/read/layout_checks.h"
#include "codegen/read/respell.h"
#include "codegen/read/size_checks.h"
#include "codegen/read/source.h"
#include "codegen/read/upgrade.h"
#include "llvm_host/bitcode.h"
#include "llvm_host/target_machine.h"
#include "support/text.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/AsmParser/LLLexer.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

namespace wavejit {
namespace {

using llvm::Triple;

/// A module that is not yet checked, and what its reader saw on the way.
struct Reading {
  std::unique_ptr<llvm::Module> module;
  std::string stated_layout;
  bool is_newer = false;

  /// Given to LLVM's readers, since they work out missing alignments as they go.
  auto replace_layout() {
    return [this](llvm::StringRef /*triple*/, llvm::StringRef layout) {
      stated_layout = layout;
      return std::optional(Triple(amdgpu_triple).computeDataLayout());
    };
  }
};

void check_triple(const Triple& triple) {
  const bool hsa = triple.getOS() == Triple::AMDHSA || triple.getOS() == Triple::UnknownOS;
  if ((triple.isAMDGCN() && hsa) || triple.empty() || triple.getArchName() == "unknown") return;
  std::string_view kind = "host IR, made for a CPU";
  if (triple.isNVPTX())
    kind = "NVPTX IR, made for an NVIDIA GPU";
  else if (triple.isSPIROrSPIRV())
    kind = "SPIR-V IR";
  else if (triple.isAMDGPU())
    kind = "AMDGPU IR for a graphics driver";
  else if (triple.getArch() == Triple::UnknownArch)
    kind = "IR for an unknown architecture";
  throw CompileError(formatted("the input is {} (its triple is {}). Have the frontend target {}.",
                               kind, in_quotes(triple.str()), amdgpu_triple));
}

/// The word that `text` starts with, if it is no keyword of LLVM 22; else empty.
std::string unknown_word(llvm::StringRef text, llvm::LLVMContext& context) {
  const std::string word =
      text.take_while([](char it) { return llvm::isAlnum(it) || it == '_'; }).take_front(80).str();
  if (word.empty() || !llvm::isAlpha(word.front())) return {};
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(word), {});
  llvm::SMDiagnostic ignored;
  return llvm::LLLexer(word, sources, ignored, context).Lex() == llvm::lltok::Error ? word : "";
}

/// `offset` is into the user's own text.
[[noreturn]] void reject_text(std::string message, const Respelling& source, std::size_t offset,
                              llvm::LLVMContext& context) {
  const llvm::StringRef text = source.original();
  const std::size_t line_start = text.rfind('\n', offset) + 1;
  const llvm::StringRef line = text.substr(line_start).split('\n').first;
  const std::size_t column = offset - line_start;
  const auto error = [&](const std::string& whole) {
    return ParseError(whole, text.take_front(offset).count('\n') + 1, column + 1);
  };
  if (const std::string foreign = describe_foreign_text(text); !foreign.empty())
    throw error(message + ". " + foreign);
  if (const auto stray = describe_stray_character(line.substr(column)); !stray.empty())
    throw error(formatted("{}, but there is {} here", message, stray));
  const std::string word = unknown_word(line.substr(column), context);
  const unsigned producer = producer_version(text);
  if (source.is_newer() || producer > LLVM_VERSION_MAJOR) {
    const std::string construct = word.empty() ? line.substr(column, 60).trim().str() : word;
    message +=
        formatted(". The IR is newer than LLVM {}, and wavejit cannot translate {} from that "
                  "newer LLVM{}",
                  LLVM_VERSION_MAJOR, in_quotes(construct),
                  producer > LLVM_VERSION_MAJOR ? formatted(" ({})", producer) : "");
  } else if (!word.empty()) {
    message += formatted(". Either {} is misspelt, or the IR is newer than LLVM {}",
                         in_quotes(word), LLVM_VERSION_MAJOR);
  }
  constexpr std::size_t widest = 160;
  if (line.size() <= widest && llvm::all_of(line, llvm::isPrint))
    message += formatted("\n{}\n{}^", line.str(), std::string(column, ' '));
  throw error(message);
}

Reading parse_text(std::string_view bytes, Context& context) {
  const Respelling source(decode_text(bytes));
  Reading reading{.is_newer = source.is_newer()};
  std::string declared;  // the text, and declarations of the intrinsics whose calls do not fit
  for (unsigned attempts_left = 64;; --attempts_left) {
    const llvm::StringRef text = declared.empty() ? source.text() : declared;
    reading.module = std::make_unique<llvm::Module>("", context.llvm());
    llvm::SMDiagnostic problem;
    if (!llvm::parseAssemblyInto({text, ""}, reading.module.get(), nullptr, problem, nullptr,
                                 reading.replace_layout()))
      break;
    check_triple(reading.module->getTargetTriple());
    const char* place = problem.getLoc().getPointer();
    const std::size_t offset = place != nullptr ? place - text.data() : 0;
    const auto declaration = problem.getMessage().contains("intrinsic") && attempts_left > 0
                                 ? implied_declaration(text, offset, *reading.module)
                                 : std::nullopt;
    if (!declaration || text.contains(*declaration))
      reject_text(problem.getMessage().str(), source, source.original_offset(offset),
                  context.llvm());
    declared = text.str() + *declaration;
  }
  for (llvm::Function& function : *reading.module)
    if (!source.processor().empty() && !function.isDeclaration() &&
        !function.hasFnAttribute("target-cpu"))
      function.addFnAttr("target-cpu", source.processor());
  return reading;
}

template <class Value>
Value read_or_throw(llvm::Expected<Value> result) {
  if (!result) {
    throw ParseError(
        formatted("the bitcode is truncated or damaged: {}", llvm::toString(result.takeError())));
  }
  return std::move(*result);
}

/// LLVM reads older bitcode, but can misread newer bitcode without noticing.
void check_producer(llvm::MemoryBufferRef bitcode) {
  const std::string producer = read_or_throw(llvm::getBitcodeProducerString(bitcode));
  llvm::StringRef version = producer;
  unsigned major = 0;
  if (version.consume_front("LLVM") && !version.consumeInteger(10, major) &&
      major > LLVM_VERSION_MAJOR) {
    throw ParseError(formatted(
        "the input is bitcode from a newer LLVM ({}); wavejit reads that of LLVM {} and older. "
        "It can translate that LLVM's text: have the frontend write it (clang -S -emit-llvm), or "
        "run that LLVM's own llvm-dis on the file",
        in_quotes(producer), LLVM_VERSION_MAJOR));
  }
}

Reading parse_bitcode(std::string_view bytes, Context& context) {
  const llvm::MemoryBufferRef buffer(bytes, "");
  check_producer(buffer);
  Reading reading;
  reading.module = read_or_throw(llvm::parseBitcodeFile(
      buffer, context.llvm(), llvm::ParserCallbacks(reading.replace_layout())));
  return reading;
}

[[noreturn]] void reject_invalid(const llvm::Module& module, llvm::StringRef findings) {
  constexpr std::size_t longest = 1000;
  const std::string cause = findings.take_front(longest).trim().str();
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() || !llvm::verifyFunction(function)) continue;
    const bool kernel = function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL;
    throw ParseError(formatted("invalid IR in {} {}: {}", kernel ? "kernel" : "function",
                               in_quotes(function.getName()), cause),
                     0, 0, kernel ? function.getName().str() : "");
  }
  throw ParseError("invalid IR: " + cause);
}

void verify(llvm::Module& module, Context& context) {
  if (llvm::getDebugMetadataVersionFromModule(module) != llvm::DEBUG_METADATA_VERSION &&
      module.getNamedMetadata("llvm.dbg.cu") != nullptr && llvm::StripDebugInfo(module))
    context.warnings.emplace_back("ignoring debug information without a valid Debug Info Version");
  std::string findings;
  llvm::raw_string_ostream stream(findings);
  bool broken_debug_info = false;
  if (llvm::verifyModule(module, &stream, &broken_debug_info)) reject_invalid(module, findings);
  if (broken_debug_info) {
    llvm::StripDebugInfo(module);
    context.warnings.push_back("ignoring invalid debug information: " +
                               llvm::StringRef(findings).split('\n').first.str());
  }
}

}  // namespace

std::unique_ptr<llvm::Module> parse_module(std::string_view bytes, Context& context) {
  if (bytes.empty()) throw ParseError("the input is empty");
  auto [module, stated_layout, is_newer] =
      is_bitcode(bytes) ? parse_bitcode(bytes, context) : parse_text(bytes, context);
  check_triple(module->getTargetTriple());
  module->setTargetTriple(Triple(amdgpu_triple));
  check_sizes(*module);
  upgrade_module(*module);
  check_intrinsic_signatures(*module, is_newer);
  verify(*module, context);
  check_layout(*module, stated_layout);
  return std::move(module);
}

std::unique_ptr<llvm::Module> parse_lazily(std::string_view bitcode, Context& context) {
  const llvm::MemoryBufferRef buffer(bitcode, "");
  check_producer(buffer);
  Reading reading;
  auto module = read_or_throw(llvm::getLazyBitcodeModule(
      buffer, context.llvm(), false, false, llvm::ParserCallbacks(reading.replace_layout())));
  check_triple(module->getTargetTriple());
  module->setTargetTriple(Triple(amdgpu_triple));
  return module;
}

bool is_readable_bitcode(std::string_view bitcode) {
  try {
    check_producer({bitcode, ""});
    return !read_or_throw(llvm::getBitcodeModuleList({bitcode, ""})).empty();
  } catch (const ParseError&) {
    return false;
  }
}

std::unique_ptr<llvm::Module> parse_own_text(const std::string& text, Context& context) {
  llvm::SMDiagnostic problem;
  auto module = llvm::parseAssembly({text, ""}, problem, context.llvm());
  if (!module) {
    throw CompileError(formatted("a unit of the module cannot be read back: {} in {}",
                                 problem.getMessage().str(), printed(problem.getLineContents())));
  }
  return module;
}

}  // namespace wavejit
