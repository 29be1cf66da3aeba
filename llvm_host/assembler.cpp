#include "llvm_host/assembler.h"

#include <wavejit/error.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>
#include <llvm/Target/TargetMachine.h>

namespace wavejit {
namespace {

std::string assemble_on(const std::string& text, const llvm::TargetMachine& machine) {
  std::optional<llvm::SMDiagnostic> problem;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  sources.setDiagHandler(
      [](const llvm::SMDiagnostic& diagnostic, void* first) {
        auto& kept = *static_cast<decltype(problem)*>(first);
        if (!kept && diagnostic.getKind() == llvm::SourceMgr::DK_Error) kept = diagnostic;
      },
      &problem);

  const llvm::Target& target = machine.getTarget();
  const llvm::MCTargetOptions& options = machine.Options.MCOptions;
  const llvm::MCSubtargetInfo& gpu = *machine.getMCSubtargetInfo();
  llvm::MCContext context(machine.getTargetTriple(), machine.getMCAsmInfo(),
                          machine.getMCRegisterInfo(), &gpu, &sources, &options);
  context.setDiagnosticHandler([&](const llvm::SMDiagnostic& diagnostic, bool, const auto&, auto&) {
    sources.PrintMessage(llvm::nulls(), diagnostic);
  });
  const std::unique_ptr<llvm::MCObjectFileInfo> sections(
      target.createMCObjectFileInfo(context, /*PIC=*/true));
  context.setObjectFileInfo(sections.get());

  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  std::unique_ptr<llvm::MCAsmBackend> backend(
      target.createMCAsmBackend(gpu, *machine.getMCRegisterInfo(), options));
  auto writer = backend->createObjectWriter(stream);
  const std::unique_ptr<llvm::MCStreamer> streamer(target.createMCObjectStreamer(
      machine.getTargetTriple(), context, std::move(backend), std::move(writer),
      std::unique_ptr<llvm::MCCodeEmitter>(
          target.createMCCodeEmitter(*machine.getMCInstrInfo(), context)),
      gpu));
  const std::unique_ptr<llvm::MCAsmParser> parser(
      llvm::createMCAsmParser(sources, context, *streamer, *machine.getMCAsmInfo()));
  const std::unique_ptr<llvm::MCTargetAsmParser> instructions(
      target.createMCAsmParser(gpu, *parser, *machine.getMCInstrInfo(), options));
  parser->setTargetParser(*instructions);
  const bool failed = parser->Run(/*NoInitialTextSection=*/false);
  if (problem) {
    throw ParseError(problem->getMessage().str(), std::max(problem->getLineNo(), 0),
                     std::max(problem->getColumnNo(), 0) + 1);
  }
  if (failed) throw ParseError("the GCN cannot be assembled");
  return std::string(output);
}

/// The assembler strips comments from the metadata, and spares only what is in double quotes.
std::string shield_metadata(llvm::StringRef text) {
  const std::size_t start = text.find(".amdgpu_metadata");
  std::string shielded(text.substr(0, start));
  const llvm::Regex quoted("^([^';]*: +)'(.*[;/].*)'$");
  for (const llvm::StringRef line : llvm::split(text.substr(start), '\n')) {
    llvm::SmallVector<llvm::StringRef, 3> parts;
    if (quoted.match(line, &parts)) {
      const std::string value = llvm::join(llvm::to_vector(llvm::split(parts[2], "''")), "'");
      shielded += (parts[1] + "\"" + llvm::yaml::escape(value) + "\"").str();
    } else {
      shielded += line;
    }
    shielded += '\n';
  }
  return shielded;
}

}  // namespace

std::string assemble(const std::string& text, Subtarget gpu) {
  // No directive sets the assembler's modes, so they are read off what the text says and uses.
  const auto has = [&](const char* pattern) { return llvm::Regex(pattern).match(text); };
  if (has("\\.amdhsa_wavefront_size32[ \t]+0"))
    gpu.features += ",-wavefrontsize32,+wavefrontsize64";
  if (has("\\.amdhsa_wavefront_size32[ \t]")) gpu.features += ",+assembler-permissive-wavesize";
  gpu.features += has("[ ,|-]v[0-9]+\\.[lh]") ? ",+real-true16" : ",-real-true16";
  return assemble_on(shield_metadata(text), *BorrowedMachine(gpu, 3));
}

}  // namespace wavejit
