#include "codegen/unit/emit.h"

#include "codegen/ir/queries.h"

#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/Target/TargetMachine.h>

namespace wavejit {
namespace {

/// LDS is laid out kernel by kernel, so a symbol for it could only clash with another unit's.
void remove_lds_symbols(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    if (!is_lds(variable)) continue;
    variable.removeDeadConstantUsers();
    if (variable.use_empty())
      variable.eraseFromParent();
    else if (variable.hasInitializer())
      variable.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

}  // namespace

GeneratedCode emit(llvm::Module& module, BorrowedMachine& machine, const CodeGeneration& how) {
  remove_lds_symbols(module);
  const auto sharing = CodeGenerator::sharing_class(module, how);
  std::unique_ptr<CodeGenerator> generator;
  if (sharing) generator = std::move(machine.generators()[*sharing]);
  if (!generator) generator = std::make_unique<CodeGenerator>(*machine, how, module);
  GeneratedCode code = generator->run(module);
  if (sharing && !code.verdict && !module.getContext().getDiagHandlerPtr()->HasErrors)
    machine.generators()[*sharing] = std::move(generator);
  return code;
}

}  // namespace wavejit
