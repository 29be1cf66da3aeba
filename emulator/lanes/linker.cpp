#include "emulator/lanes/linker.h"

#include "emulator/lanes/symbols.h"

#include <wavejit/error.h>

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>

namespace wavejit::emulator {
namespace {

namespace orc = llvm::orc;

[[noreturn]] void refuse(const std::string& cause) {
  throw DeviceError("the CPU device could not link its host code: " + cause);
}

class RuntimeSymbols : public orc::DefinitionGenerator {
public:
  llvm::Error tryToGenerate(orc::LookupState&, orc::LookupKind, orc::JITDylib& library,
                            orc::JITDylibLookupFlags, const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted)
      if (void* address = find_symbol((*name).str()))
        found[name] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    if (found.empty()) return llvm::Error::success();
    return library.define(orc::absoluteSymbols(std::move(found)));
  }
};

/// ORC does its work on the calling thread.
std::unique_ptr<orc::ExecutorProcessControl> this_process() {
  auto control = orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!control) refuse(llvm::toString(control.takeError()));
  return std::move(*control);
}

}  // namespace

struct Linker::Session {
  std::string errors;
  orc::ExecutionSession execution{this_process()};
  orc::ObjectLinkingLayer layer{execution};
  orc::JITDylib& library = execution.createBareJITDylib("module");
};

Linker::Linker() : session_(std::make_unique<Session>()) {
  session_->execution.setErrorReporter([session = session_.get()](llvm::Error error) {
    session->errors += llvm::toString(std::move(error)) + "; ";
  });
  session_->library.addGenerator(std::make_unique<RuntimeSymbols>());
}

Linker::~Linker() { llvm::consumeError(session_->execution.endSession()); }

void Linker::add(std::string_view object) {
  if (llvm::Error error =
          session_->layer.add(session_->library, llvm::MemoryBuffer::getMemBufferCopy(object)))
    refuse(llvm::toString(std::move(error)));
}

void* Linker::find(const std::string& symbol) {
  auto found = session_->execution.lookup({&session_->library}, symbol);
  if (!found) refuse(std::exchange(session_->errors, {}) + llvm::toString(found.takeError()));
  return found->getAddress().toPtr<void*>();
}

}  // namespace wavejit::emulator
